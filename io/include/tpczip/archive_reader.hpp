#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tpczip/file_reader.hpp"
#include "tpczip/settings.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {

/// An open compressed file, in either encoding, that gives clusters on the device. Unlike the other readers it launches
/// kernels. It keeps its buffers from frame to frame, so destroy it before Kokkos is finalised.
class ArchiveReader {
 public:
  explicit ArchiveReader(const std::filesystem::path& path, IoOptions options = {});

  /// The frames' names in natural order.
  [[nodiscard]] const std::vector<std::string>& frames() const { return file_.frames(); }
  /// For the metadata, such as a frame's counts before it is read.
  [[nodiscard]] const FileReader& file() const { return file_; }

  /// Reads a frame, and does with it what `decompress` does. Returns its header. It refuses an inexact frame of O2's,
  /// which a ClusterReader can be told to accept. For a selection it reads only the blocks that it needs.
  FrameHeader read(const ExecSpace& exec, const std::string& name, const DecompressionSettings& settings,
                   Workspace& workspace, DeviceFrame& frame);
  /// After a `read` of a selection with tracks, the index that each of them has in the whole frame.
  [[nodiscard]] const std::vector<std::uint32_t>& selectedTracks() const { return tracks_; }

 private:
  std::string path_;
  FileReader file_;
  Bytes<MirrorSpace> hostCoded_;
  Bytes<DeviceSpace> coded_;
  HostCompressedFrame hostColumns_;
  DeviceCompressedFrame columns_;
  std::vector<std::uint32_t> tracks_;
};

}  // namespace tpczip
