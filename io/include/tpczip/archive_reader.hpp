#pragma once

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
  /// which a ClusterReader can be told to accept.
  FrameHeader read(const ExecSpace& exec, const std::string& name, const DecompressionSettings& settings,
                   Workspace& workspace, DeviceFrame& frame);

 private:
  std::string path_;
  FileReader file_;
  Bytes<MirrorSpace> hostCoded_;
  Bytes<DeviceSpace> coded_;
  HostCompressedFrame hostColumns_;
  DeviceCompressedFrame columns_;
};

}  // namespace tpczip
