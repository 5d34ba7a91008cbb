#pragma once

#include <vector>

#include "tpczip/codec.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::perf {

/// A frame in each of its forms, with the steps between them. On a CPU the copies cost nothing.
struct Pipeline {
  HostFrame clusters;
  Workspace workspace;
  TrackModel model = TrackModel::helix;
  DeviceFrame input;
  DeviceCompressedFrame columns;
  HostCompressedFrame hostColumns;
  Bytes<DeviceSpace> coded;
  Bytes<MirrorSpace> hostCoded;
  DeviceCompressedFrame decodedColumns;
  DeviceFrame output;
  HostFrame hostOutput;

  Pipeline(HostFrame frame, Kernels kernels) : clusters(std::move(frame)), workspace(kernels) {}

  void clustersIn(const ExecSpace& exec) { toDevice(exec, clusters, input); }
  void toColumns(const ExecSpace& exec) {
    compress(exec, input, {.truncate = true, .rejection = Rejection::A, .model = model}, workspace, columns);
  }
  void columnsOut(const ExecSpace& exec) { toHost(exec, columns, hostColumns); }
  void encode(const ExecSpace& exec) { encodeAns(exec, columns, workspace, coded); }
  void ansOut(const ExecSpace& exec) { toHost(exec, coded, hostCoded); }

  void ansIn(const ExecSpace& exec) { toDevice(exec, hostCoded, coded); }
  void decode(const ExecSpace& exec) { decodeAns(exec, columns.header, coded.view, workspace, decodedColumns); }
  void fromDecoded(const ExecSpace& exec) { decompress(exec, decodedColumns, {}, workspace, output); }
  void columnsIn(const ExecSpace& exec) { toDevice(exec, hostColumns, columns); }
  void fromColumns(const ExecSpace& exec) { decompress(exec, columns, {}, workspace, output); }
  void clustersOut(const ExecSpace& exec) { toHost(exec, output, hostOutput); }

  using Steps = std::vector<void (Pipeline::*)(const ExecSpace&)>;

  /// Waits for the last.
  void take(const ExecSpace& exec, const Steps& steps) {
    for (const auto step : steps) (this->*step)(exec);
    exec.fence();
  }
};

}  // namespace tpczip::perf
