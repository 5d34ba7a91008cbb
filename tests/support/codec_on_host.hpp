#pragma once

#include <vector>

#include "tpczip/codec.hpp"
#include "tpczip/mirror.hpp"

namespace tpczip::test {

template <class View>
std::vector<std::uint32_t> widened(const View& view) {
  return {view.data(), view.data() + view.size()};
}

/// The public codec, from host memory to host memory. No result shares memory with a later one.
class CodecOnHost {
 public:
  explicit CodecOnHost(Kernels kernels) : workspace_(kernels) {}

  HostCompressedFrame compress(const HostFrame& frame, const CompressionSettings& settings) {
    DeviceCompressedFrame compressed;
    tpczip::compress(exec_, onDevice<DeviceFrame>(frame), settings, workspace_, compressed);
    return onHost<HostCompressedFrame>(compressed);
  }

  HostFrame decompress(const HostCompressedFrame& compressed, bool withTracks = false) {
    DecompressionSettings settings;
    settings.withTracks = withTracks;
    DeviceFrame frame;
    tpczip::decompress(exec_, onDevice<DeviceCompressedFrame>(compressed), settings, workspace_, frame);
    return onHost<HostFrame>(frame);
  }

  Bytes<MirrorSpace> encodeAns(const HostCompressedFrame& compressed) {
    Bytes<DeviceSpace> coded;
    tpczip::encodeAns(exec_, onDevice<DeviceCompressedFrame>(compressed), workspace_, coded);
    return onHost<Bytes<MirrorSpace>>(coded);
  }

  HostCompressedFrame decodeAns(const FrameHeader& header, const Bytes<MirrorSpace>& coded) {
    DeviceCompressedFrame compressed;
    tpczip::decodeAns(exec_, header, onDevice<Bytes<DeviceSpace>>(coded).view, workspace_, compressed);
    return onHost<HostCompressedFrame>(compressed);
  }

 private:
  template <class To, class From>
  To onDevice(const From& from) {
    To to;
    toDevice(exec_, from, to);
    return to;
  }

  template <class To, class From>
  To onHost(const From& from) {
    To to;
    toHost(exec_, from, to);
    exec_.fence();
    return to;
  }

  ExecSpace exec_;
  Workspace workspace_;
};

}  // namespace tpczip::test
