#pragma once

#include <functional>
#include <set>

#include "tpczip/frame_source.hpp"
#include "tpczip/window.hpp"

namespace tpczip {

/// What becomes of a file that has an output's name.
enum class Replace : std::uint8_t { never, ifDifferent, always };

/// The rest of a CTF file is what its archive keeps beside the frames. A sample of it is some evenly spread windows.
struct RestSample {
  std::uint64_t bytes = 0;          ///< Of the whole rest, in the CTF file.
  std::uint64_t bytesOfFrames = 0;  ///< Those among them that are the payloads of frames which stay there.
  std::uint64_t windows = 0;
  std::uint64_t sampledBytes = 0;
  std::uint64_t storedBytes = 0;  ///< What the sample takes in the archive.
};

/// For the frames of a new CTF file that have none of their own. The orbit and the time are those of the first frame,
/// and the others follow it without gaps.
struct GivenLabels {
  std::optional<std::uint64_t> run{};
  std::optional<std::uint32_t> firstOrbit{};
  std::optional<std::uint64_t> creationTime{};  ///< In milliseconds since 1970.
};

struct SinkOptions {
  IoOptions io{};
  Replace replace = Replace::always;
  /// Called with an existing file and the output's format before that replaces it. It may throw.
  std::function<void(const std::filesystem::path&, FileFormat)> checkMayReplace = [](const auto&, FileFormat) {};
  /// An HDF5 output is a part: some frames of a larger output, which takes them with `copyFromPart`.
  bool isPart = false;
  /// For O2's buffers, of which each holds one frame: the file for a frame, in the place of the sink's own path.
  std::function<std::filesystem::path(const std::string&)> pathOfFrame{};
  std::uint32_t modesOfO2 = 7;  ///< Those that O2 will decode a buffer with.
  /// The output starts as a copy of the cluster file that has its name.
  bool appends = false;
  /// Some of the frames that `accept` was given may never be written, as in a salvage.
  bool mayLoseFrames = false;
  /// A CTF file goes to this descriptor, such as a pipe's, and the sink's path serves only for messages.
  std::optional<int> stream{};
  /// For an output that is only measured. An archive then takes a sample of a large rest, whichever frames it has, and
  /// calls this. It restores nothing.
  std::function<void(const RestSample&)> noteSampleOfRest{};
  /// A CTF file is written anew from the columns, which O2 must be able to decode, and is not restored.
  std::optional<GivenLabels> newCtf{};
};

/// What a sink wants of a compressed frame, in whichever encoding it is to be written.
struct SinkNeeds {
  bool columns = false;
  bool clusters = false;
  bool provesColumns = false;  ///< It checks them more closely than their digest does.
};

/// The memory that a sink takes for a frame, beside the frame itself.
struct SinkMemory {
  std::uint64_t total = 0;
  std::uint64_t withFrame = 0;  ///< The part of that which stays with the FrameData.
};

/// What is known only when all frames have been written.
struct SinkEnding {
  std::optional<SourceRecord> source{};
  std::vector<std::string> missingFrames{};  ///< Those that a salvage left out.
  std::string noteOfPart{};
  /// For a skim: those that meet the frames of its input. `source` is then that input, also for an archive.
  std::optional<std::vector<Window>> windows{};
};

struct SinkResult {
  std::uint64_t bytes = 0;
  bool keptExisting = false;        ///< Nothing was written, since the name was taken.
  std::set<std::string> notKept{};  ///< For an audit: the format's standing exceptions that apply, in words.
};

/// Takes frames into a file of any format. The file gets its name only in `commit`, and without that nothing is left.
/// A frame goes through `fetch`, `prepare`, `pack` and `write`. Only `prepare` and `pack` may run on other threads,
/// beside other calls.
class FrameSink {
 public:
  FrameSink() = default;
  FrameSink(const FrameSink&) = delete;
  FrameSink& operator=(const FrameSink&) = delete;
  virtual ~FrameSink() = default;

  [[nodiscard]] virtual SinkNeeds needs() const { return {}; }
  /// Gives those of the origin's frames `names` that it still wants. Throws if it cannot take this selection.
  virtual std::vector<std::string> accept(std::vector<std::string> names) { return names; }
  /// Throws if it cannot take this frame of the origin.
  virtual SinkMemory examine(const std::string& /*name*/) { return {}; }

  /// Starts the file now, and not with the first frame.
  virtual void begin() {}
  /// Reads what it needs of the origin beside the frame.
  virtual void fetch(FrameData& /*frame*/) {}
  /// Does the work that needs no file. Its errors name neither the file nor the frame.
  virtual void prepare(FrameData& /*frame*/) {}
  /// Deflates now what `write` would, to the same bytes. It may be left out. The frame must then stay as it is, until
  /// `write` or `frame.release`.
  virtual void pack(FrameData& /*frame*/) {}
  virtual void write(FrameData& frame) = 0;
  /// The part of the time in `write` that went to deflating, since the last call.
  virtual double takeCodingSeconds() { return 0; }
  /// In the place of `fetch`, `prepare` and `write`, and with the same bytes. Only HDF5 outputs have parts.
  virtual void copyFromPart(FrameSource& part, const std::string& name);

  virtual SinkResult commit(const SinkEnding& ending) = 0;
};

/// `origin` is the source that the frames come from, if any, and must outlive the sink. The sink takes along what that
/// carries beside its frames. O2's formats need one: to restore a CTF file, its archive.
std::unique_ptr<FrameSink> createSink(const std::filesystem::path& path, FileFormat format,
                                      const SinkOptions& options = {}, FrameSource* origin = nullptr);

/// The note that a part ends with. Nothing unless the part exists and is whole.
std::optional<std::string> noteOfPart(const std::filesystem::path& path);

/// A sink that writes nothing. It takes the decoded frames of a copy, and throws where they differ from the original.
class FrameCheck : public FrameSink {
 public:
  /// For an audit: throws for all outside the frames that the copy lacks.
  virtual void accountForRoot() {}
};

struct CheckOptions {
  IoOptions io{};
  /// Makes the check an audit, which takes nothing on the copy's word: these are the settings that it must have.
  std::optional<CompressionSettings> auditedSettings{};
};

/// The checks of one of tpczip's files beyond its digests: against `original`, if that is given, and of the CTF file
/// that it restores. Both sources must outlive them.
std::vector<std::unique_ptr<FrameCheck>> createChecks(FrameSource& copy, FrameSource* original,
                                                      const CheckOptions& options = {});

/// A check that adds a hash to `hashes` for each frame. It covers all that a new CTF file's entry would say of the
/// frame, however that is coded, and the other detectors' entries. Both `origin` and `hashes` must outlive it.
std::unique_ptr<FrameCheck> createEntryHasher(FrameSource& origin, std::vector<std::uint64_t>& hashes,
                                              unsigned threads);

}  // namespace tpczip
