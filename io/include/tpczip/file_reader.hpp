#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/frame_info.hpp"
#include "tpczip/io.hpp"
#include "tpczip/witnesses.hpp"

namespace tpczip {

namespace detail {
class Hdf5Source;
struct Excerpt;
struct ReaderState;
}  // namespace detail

/// An open cluster file or compressed file. Each frame is checked when it is asked for, so that a damaged frame does
/// not keep the others from being read. Asking for the wrong kind or encoding of frame is an Error.
class FileReader {
 public:
  explicit FileReader(const std::filesystem::path& path, IoOptions options = {});
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;
  FileReader(FileReader&&) noexcept;
  FileReader& operator=(FileReader&&) noexcept;
  ~FileReader();

  [[nodiscard]] FileKind kind() const;
  /// The frames' names in natural order: `tf2` comes before `tf10`.
  [[nodiscard]] const std::vector<std::string>& frames() const;
  /// Such as "tpczip 1.0.0". Empty if another program wrote the file.
  [[nodiscard]] std::string writerVersion() const;
  [[nodiscard]] std::optional<SourceRecord> source() const;
  /// The other files that this one reaches through external links, virtual datasets and external storage.
  [[nodiscard]] std::vector<std::filesystem::path> linkedFiles() const;

  // These read metadata alone, and check the format's limits, so that a frame can be refused before it is allocated.
  [[nodiscard]] ClusterFrameInfo clusterInfo(const std::string& name) const;
  [[nodiscard]] CompressedFrameInfo compressedInfo(const std::string& name) const;
  /// The datasets of a frame that the format names.
  [[nodiscard]] std::vector<DatasetInfo> datasets(const std::string& name) const;

  // These reuse the storage of their last argument; `exec` is only fenced before that storage grows.
  void read(const ExecSpace& exec, const std::string& name, HostFrame& frame);
  void read(const ExecSpace& exec, const std::string& name, HostCompressedFrame& compressed);
  /// For the encoding `ans`. `decodeAns` takes these bytes and the header from `compressedInfo`.
  void read(const ExecSpace& exec, const std::string& name, Bytes<MirrorSpace>& coded);
  /// The index for selections as it is stored beside those bytes, or nothing.
  [[nodiscard]] std::vector<std::uint32_t> reach(const std::string& name) const;

  /// The part of the time in `read` that went to inflating, since the last call.
  double takeInflateSeconds();

 private:
  friend class ArchiveReader;
  friend class FileWriter;
  friend class detail::Hdf5Source;

  /// Reads only the blocks that the filters need, if the frame allows that. Else it gives null.
  std::shared_ptr<const detail::Excerpt> readExcerpt(const Filters& filters, const ExecSpace& exec,
                                                     const std::string& name, Bytes<MirrorSpace>& coded);

  std::shared_ptr<detail::ReaderState> state_;
};

}  // namespace tpczip
