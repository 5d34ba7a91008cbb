#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tpczip/array.hpp"
#include "tpczip/file_survey.hpp"
#include "tpczip/frame_info.hpp"
#include "tpczip/io.hpp"
#include "tpczip/window.hpp"

namespace tpczip {

struct FrameData;

struct SourceOptions {
  IoOptions io{};
  /// Only O2's files take the others.
  Conditions conditions{};
  /// Files and folders. A CTF file that does not hold its own dictionary takes the one with its stamp.
  std::vector<std::filesystem::path> dictionaries{};
  /// Fills in, before `conditions`, what a frame of a CTF file lacks. It has no say on values that the frame records.
  std::function<Conditions(std::uint64_t run)> conditionsOfRun{};
  std::string nameOfOnlyFrame = "tf0";  ///< For a buffer, which has no name for its frame.
};

struct SourceInfo {
  FileFormat format = FileFormat::unknown;
  FileKind kind = FileKind::clusters;
  std::vector<std::string> frames{};  ///< In natural order: `tf2` comes before `tf10`.
  bool isFromO2 = false;              ///< The file is in one of O2's formats. Of the rest it has at most a record.
  std::string writerVersion{};
  std::optional<SourceRecord> record{};
  std::vector<std::string> missingFrames{};  ///< Those that a salvage left out.
  bool hasDamagedRoot = false;
  std::optional<O2Variant> o2Variant{};  ///< Of a CTF file that tpczip made.
};

/// A block of a CTF file's entry.
struct BlockInfo {
  std::string name;
  std::string mode;
  std::uint64_t count = 0;
  std::uint64_t dictionaryBytes = 0;
  std::uint64_t dataBytes = 0;
  std::uint64_t literalBytes = 0;
};

/// How a frame lies in its file.
struct FrameLayout {
  std::string encoding{};
  std::vector<DatasetInfo> datasets{};  ///< Of a compressed frame, one for each column that takes any room.
  std::uint64_t overheadBytes = 0;      ///< Those that belong to no column.
  std::vector<std::pair<std::string, std::uint64_t>> labels{};
  std::vector<BlockInfo> blocks{};
};

/// What a frame's metadata says beyond its header.
struct FrameContents {
  std::vector<Array> attributes{};      ///< Its own, and then those of the input that it was made from.
  std::vector<DatasetInfo> datasets{};  ///< Those that the format names.
  bool hasOwnColumns = false;
};

/// What an archive spends on the file that it restores, beside the columns.
struct RestorationInfo {
  std::optional<std::uint64_t> originalBytes;  ///< Nothing if it lacks some of that file.
  std::uint64_t recipeBytes = 0;
  std::uint64_t dictionaryBytes = 0;
  std::uint64_t restBytes = 0;
};

/// Where a frame from a CTF file lies in time, and its counts.
struct FrameOutline {
  std::uint32_t firstOrbit = 0;
  FrameHeader header;  ///< Its `maxTimeBin` is not positive where the frame's length is unknown.
};

/// An open file of any format, which gives its frames as they are stored. Each frame is checked when it is asked for,
/// so that a damaged one does not keep the others from being read.
class FrameSource {
 public:
  FrameSource() = default;
  FrameSource(const FrameSource&) = delete;
  FrameSource& operator=(const FrameSource&) = delete;
  virtual ~FrameSource() = default;

  [[nodiscard]] virtual const SourceInfo& info() const = 0;
  /// The other files that hold some of this one's values.
  [[nodiscard]] virtual std::vector<std::filesystem::path> linkedFiles() const { return {}; }
  /// The same in small steps: false if a frame, or without one the rest of the file, adds nothing to those.
  virtual bool mayHaveLinks(const std::optional<std::string>& /*frame*/) { return false; }

  // Each reads metadata alone, so that a frame can be refused before it is allocated. Call the one for the file's kind.
  virtual ClusterFrameInfo clusterInfo(const std::string& name) = 0;
  virtual CompressedFrameInfo compressedInfo(const std::string& name) = 0;

  /// Throws unless the frame is from a CTF file. It needs no dictionary.
  virtual FrameOutline outlineOf(const std::string& frame);
  /// Those beside the TPC whose entries the file holds, such as "ITS".
  virtual std::set<std::string> otherDetectors() { return {}; }
  /// If the file is a skim or its archive: the windows whose collisions it has.
  virtual std::optional<std::vector<Window>> windowsOfSkim() { return std::nullopt; }

  /// The part of a frame's field and length that `SourceOptions::conditionsOfRun` gives. It needs no dictionary.
  virtual Conditions conditionsFromRun(const std::string& /*frame*/) { return {}; }

  /// Reads the frame that `frame.name` names.
  virtual void read(FrameData& frame) = 0;
  /// Like `read`, but leaves inflating and decoding to the result, whose errors name the file and the frame. The
  /// frame's values are there once that has run. Call `frame.release` when you have done with the frame.
  virtual Unpacking readPacked(FrameData& frame) {
    read(frame);
    return {};
  }
  /// Says which frames `read` will be asked for, and in which order, so that it can work ahead.
  virtual void expect(const std::vector<std::string>& /*names*/) {}
  /// Like `read`, but out of that order. Drop `frame.columns` afterwards: the source may keep them for the frame's
  /// turn.
  virtual void peek(FrameData& frame) { read(frame); }
  /// The part of the time in `read` that went to inflating or decoding, since the last call.
  virtual double takeCodingSeconds() { return 0; }

  /// A compressed frame must have been read. Of a frame of clusters, the name is enough.
  virtual FrameLayout layoutOf(FrameData& frame) = 0;
  /// Whether the file is an archive that gives a whole CTF file back. Throws if that part of it is damaged.
  virtual bool restoresOriginal() { return false; }
  /// Nothing unless the file has some of a CTF file.
  virtual std::optional<RestorationInfo> restoration() { return std::nullopt; }

  /// A column of a cluster file, such as `clusters/time`, in the format's type and in the file's order.
  virtual Array column(const std::string& frame, const std::string& path);

  // Beside its frames a file may carry the user's attributes and datasets, which a sink takes along.

  /// Its own, and then those of the input that it was made from.
  virtual std::vector<Array> attributesOfRoot() { return {}; }
  virtual FrameContents contentsOf(const std::string& /*frame*/) { return {}; }
  /// In the order of the stored clusters, and named by their paths below the frame.
  virtual std::vector<Array> ownColumns(const std::string& /*frame*/) { return {}; }
  /// The columns `orbit`, `crossing` and `type`, or none.
  virtual std::vector<Array> triggers(const std::string& /*frame*/) { return {}; }

  /// Throws if what the file carries outside its frames is damaged.
  virtual void checkRoot() {}
  /// Throws if what an output of this kind would take from a frame is damaged.
  virtual void checkCarried(const std::string& /*frame*/, FileKind /*output*/) {}
  /// For a salvage: an output goes without whatever is damaged outside the frames. Gives an error for each such thing.
  virtual std::vector<Error> dropDamageOfRoot(FileKind /*output*/) { return {}; }
  /// Throws if the root, or a frame whose metadata was read, has something that no output has a place for.
  virtual void refuseLosses() {}
};

/// Which files `openSource` takes.
enum class Formats : std::uint8_t { any, ofTpczip, ofO2 };

/// Tells the format by the file's contents. Without a match, the error says what one of `formats` finds wrong.
std::unique_ptr<FrameSource> openSource(const std::filesystem::path& path, const SourceOptions& options = {},
                                        Formats formats = Formats::any);

}  // namespace tpczip
