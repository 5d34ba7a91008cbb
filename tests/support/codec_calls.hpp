#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/error.hpp"
#include "tpczip/frame.hpp"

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

HostCompressedFrame compressed(const HostFrame& frame, const CompressionSettings& settings = kLossy,
                               Kernels kernels = Kernels::automatic);
HostFrame decompressed(const HostCompressedFrame& columns, const DecompressionSettings& settings = {},
                       Kernels kernels = Kernels::automatic);
ByteVector ansEncoded(const HostCompressedFrame& columns, Kernels kernels = Kernels::automatic);
HostCompressedFrame ansDecoded(const FrameHeader& header, const ByteVector& bytes,
                               Kernels kernels = Kernels::automatic);

/// The name of the first column that differs, "header", or nothing.
std::string difference(const HostCompressedFrame& a, const HostCompressedFrame& b);
std::string difference(const HostFrame& a, const HostFrame& b);

/// Takes the frame through both shapes, both encodings and the reference decoder, and expects the same from all, and
/// that it is what the plain rules leave of the original. Returns the columns.
HostCompressedFrame expectRoundTrip(const HostFrame& frame, const CompressionSettings& settings);

void expectError(ErrorKind kind, const std::string& text, const std::function<void()>& call);

template <class View>
std::vector<std::uint32_t> valuesOf(const View& view) {
  return {view.data(), view.data() + view.size()};
}

}  // namespace tpczip::test
