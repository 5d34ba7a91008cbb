#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "chunks/column_reader.hpp"
#include "layout/own_columns.hpp"
#include "layout/root.hpp"
#include "tpczip/internal/excerpt.hpp"

namespace tpczip::detail {

/// The optional column of a cluster file that tells found tracks from a tracker's.
inline constexpr const char* kFoundMarks = "tracks/found";
/// The optional dataset beside `ans` that holds the index for selections.
inline constexpr const char* kReachDataset = "reach";

/// What open frames of both kinds share: the group, and the columns that the format names, by their path below it.
class StoredFrame {
 public:
  [[nodiscard]] std::vector<DatasetInfo> datasets() const;
  /// Null if the frame has no such column.
  [[nodiscard]] const StoredColumn* find(std::string_view path) const;
  /// The datasets of those columns. Nothing unless all their values lie in the file of this name.
  [[nodiscard]] std::optional<std::vector<hid_t>> columnsWithin(const std::filesystem::path& file) const;
  [[nodiscard]] hid_t group() const { return group_.handle; }
  Carried carried(FileKind kind);
  /// Those that are not the format's own.
  std::vector<std::string> otherAttributes(FileKind kind) {
    carried(kind);  // Which asks for its checksum.
    return attributes_.others();
  }
  [[nodiscard]] const OwnColumns& ownColumns() const { return own_; }

 protected:
  explicit StoredFrame(Group group) : group_(std::move(group)), attributes_(group_.handle) {}

  /// Opens the member of `parent` that `path` ends in. Gives null if there is none and it is not required.
  const StoredColumn* open(Group& parent, const std::string& path, bool isRequired);

  /// Throws unless `column` is a plain column of as many entries as `reference` says.
  static void checkEntries(const StoredColumn& column, std::uint64_t expected, const std::string& reference);
  [[nodiscard]] std::uint64_t scratchBytes(unsigned threads) const;

  Group group_;
  Attributes attributes_;
  std::vector<std::unique_ptr<StoredColumn>> columns_;
  OwnColumns own_;
};

/// A frame of a cluster file, with all that its metadata allows checked.
class StoredClusterFrame : public StoredFrame {
 public:
  explicit StoredClusterFrame(Group group);

  [[nodiscard]] ClusterFrameInfo info(unsigned threads) const;
  [[nodiscard]] std::uint64_t clusters() const { return info_.shape.clusters; }
  /// Notes all in the frame that an output will not have.
  void noteLosses(const std::string& place, IoContext& context);
  /// `later` is as for `readColumns`.
  void read(const ExecSpace& exec, HostFrame& frame, IoContext& context, Unpacking* later) const;

  struct Order {
    ClusterOrder indices;
    std::uint64_t digest;  ///< Of the clusters that they lead to.
  };
  /// Reads the frame, and works out the order of the decoded clusters under the settings of `header`.
  [[nodiscard]] Order orderAfter(const FrameHeader& header, IoContext& context) const;

 private:
  /// Gives what `regroup` does.
  Buffer<std::uint32_t> readAndGroup(const ExecSpace& exec, HostFrame& frame, IoContext& context,
                                     Unpacking* later) const;
  Group& part(const std::string& path) { return parts_.at(path.substr(0, path.find('/'))); }
  void openParts();
  void openPlacement();
  void openColumns();
  [[nodiscard]] std::vector<std::uint32_t> readRowCounts(IoContext& context) const;
  void disableFoundTracks(HostFrame& frame, IoContext& context) const;

  std::map<std::string, Group> parts_;  ///< clusters, and tracks and hits or neither.
  ClusterFrameInfo info_;
};

/// A frame of a compressed file, with all that its metadata allows checked.
class StoredCompressedFrame : public StoredFrame {
 public:
  explicit StoredCompressedFrame(Group group);
  /// One that lies in the rest of an archive. Its group has no columns, so it cannot `read`.
  StoredCompressedFrame(Group group, const CompressedFrameInfo& info);

  [[nodiscard]] CompressedFrameInfo info(unsigned threads) const;
  [[nodiscard]] std::uint64_t clusters() const { return info_.header.nDecodedClusters(); }
  void noteLosses(const std::string& place, IoContext& context);
  void read(const ExecSpace& exec, HostCompressedFrame& compressed, IoContext& context, Unpacking* later) const;
  void read(const ExecSpace& exec, Bytes<MirrorSpace>& coded, IoContext& context, Unpacking* later) const;
  /// Nothing without that dataset, and a single 0 if it cannot be an index of this frame.
  [[nodiscard]] std::vector<std::uint32_t> reach(IoContext& context) const;
  /// Null if the whole frame must be read.
  std::shared_ptr<const Excerpt> readExcerpt(const ExecSpace& exec, const Filters& filters, Bytes<MirrorSpace>& coded,
                                             const std::string& place, IoContext& context) const;

 private:
  void checkReadable(Encoding encoding) const;

  CompressedFrameInfo info_;
};

}  // namespace tpczip::detail
