#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "tpczip/file_reader.hpp"

namespace tpczip {

namespace detail {
class Hdf5Sink;
struct WriterState;
}  // namespace detail

/// Writes a cluster file or a compressed file under a temporary name, which `commit` turns into the final one.
/// Without `commit`, nothing is left. After any exception, the writer can only be destroyed.
class FileWriter {
 public:
  /// Makes the folders that are missing. If `origin` is given, the `extra/` groups and the user's attributes of its
  /// root, and of each frame whose name is written, are carried along. So are those frames' own columns, in line with
  /// the clusters that a header describes. The writer keeps that file open by itself.
  FileWriter(const std::filesystem::path& path, FileKind kind, IoOptions options = {},
             const FileReader* origin = nullptr);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;
  FileWriter(FileWriter&&) noexcept;
  FileWriter& operator=(FileWriter&&) noexcept;
  ~FileWriter();

  /// A frame of a cluster file. `tracks/` and `hits/` are written if it has tracks, `attachment` if it has that.
  void write(const std::string& name, const HostFrame& frame, const std::optional<DecodedFrom>& from = std::nullopt);
  /// A frame of a compressed file, in the encoding `columns`.
  void write(const std::string& name, const HostCompressedFrame& compressed, bool verified = false,
             const std::optional<Witnesses>& witnesses = std::nullopt);
  /// A frame of a compressed file, in the encoding `ans`. `reach` is what `reachOf` gives, and is left out unless it
  /// belongs to these bytes.
  void write(const std::string& name, const FrameHeader& header, const Bytes<MirrorSpace>& coded, bool verified = false,
             const std::optional<Witnesses>& witnesses = std::nullopt, std::span<const std::uint32_t> reach = {});

  /// Syncs the file, gives it its name and syncs the folder. Gives the file's size, or nothing if the name was taken
  /// and that file was kept.
  std::optional<std::uint64_t> commit(const std::optional<SourceRecord>& source = std::nullopt,
                                      IfExists ifExists = IfExists::replace);

  /// The part of the time in `write` that went to deflating, since the last call.
  double takeDeflateSeconds();

 private:
  friend class detail::Hdf5Sink;
  FileWriter(const std::filesystem::path& path, FileKind kind, IoOptions options, const FileReader* origin,
             bool appends);

  std::unique_ptr<detail::WriterState> state_;
};

}  // namespace tpczip
