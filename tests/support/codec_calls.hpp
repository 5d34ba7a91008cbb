#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tpczip/codec.hpp"
#include "tpczip/detail/simulation_settings.hpp"
#include "tpczip/mirror.hpp"

// The library's functions from host to host, and the checks that most tests share.
namespace tpczip::test {

using ByteVector = std::vector<std::uint8_t>;

inline CompressionSettings lossless() { return {}; }

/// `settings` with O2's truncation and rejection.
constexpr CompressionSettings lossy(CompressionSettings settings) {
  settings.truncate = kLossy.truncate;
  settings.rejection = kLossy.rejection;
  return settings;
}

HostFrame simulated(const detail::SimulationSettings& settings, std::uint64_t frameIndex = 0);

/// Of a frame, of its columns or of its bytes. It waits for the copy.
template <template <class> class Data>
Data<MirrorSpace> hostCopy(const Data<DeviceSpace>& device) {
  Data<MirrorSpace> host;
  toHost(ExecSpace(), device, host);
  ExecSpace().fence();
  return host;
}

HostCompressedFrame compressed(const HostFrame& frame, const CompressionSettings& settings = kLossy,
                               Kernels kernels = Kernels::automatic);
HostFrame decompressed(const HostCompressedFrame& columns, const DecompressionSettings& settings = {},
                       Kernels kernels = Kernels::automatic);
ByteVector ansEncoded(const HostCompressedFrame& columns, Kernels kernels = Kernels::automatic);
HostCompressedFrame ansDecoded(const FrameHeader& header, const ByteVector& bytes,
                               Kernels kernels = Kernels::automatic);

/// All four directions, with buffers that are kept from frame to frame.
struct RoundTrips {
  Workspace workspace;
  ExecSpace exec{};
  DeviceFrame input{};
  DeviceCompressedFrame columns{};
  Bytes<DeviceSpace> coded{};
  DeviceFrame output{};

  /// `decompress` checks the digest.
  void take(const HostFrame& frame, const CompressionSettings& settings, const DecompressionSettings& back = {}) {
    toDevice(exec, frame, input);
    compress(exec, input, settings, workspace, columns);
    encodeAns(exec, columns, workspace, coded);
    decodeAns(exec, columns.header, coded.view, workspace, columns);
    decompress(exec, columns, back, workspace, output);
  }
};

/// The name of the first column that differs, "header", or nothing.
std::string difference(const HostCompressedFrame& a, const HostCompressedFrame& b);
std::string difference(const HostFrame& a, const HostFrame& b);

/// Takes the frame through both shapes, both encodings and the reference decoder, and expects the same from all, and
/// that it is what the plain rules leave of the original. Returns the columns.
HostCompressedFrame expectRoundTrip(const HostFrame& frame, const CompressionSettings& settings);

/// Changes a few bytes behind a valid checksum, in each of `rounds`, and expects an error or the same clusters. Gives
/// the number of errors.
int expectDamageToShow(const FrameHeader& header, const ByteVector& bytes, int rounds);

void expectError(ErrorKind kind, const std::string& text, const std::function<void()>& call);

template <class View>
std::vector<std::uint32_t> valuesOf(const View& view) {
  return {view.data(), view.data() + view.size()};
}

}  // namespace tpczip::test
