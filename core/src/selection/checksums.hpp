#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <span>

#include "coders/container.hpp"

// The checksums of parts of a frame's bytes, on the host.
namespace tpczip::detail::ans {

inline U64 joinedWords(U32 low, U32 high) { return low | U64{high} << 32; }

/// What words add to a frame's checksum, if the first has this number in the frame.
inline U64 shareOfChecksum(std::span<const U8> bytes, U64 firstWord) {
  U64 sum = 0;
  for (std::size_t at = 0; at < bytes.size() / sizeof(U64); ++at) {
    U64 word = 0;
    std::memcpy(&word, &bytes[at * sizeof(word)], sizeof(word));
    sum += checksumTerm(word, firstWord + at);
  }
  return sum;
}

/// What an excerpt reads at the end of a recoded frame: the checksum of its stored columns, the directions, and the
/// checksum of O2's columns. The frame's own checksum covers these only together with all blocks.
struct WrappingEnd {
  U64 size;
  U64 offset;

  WrappingEnd(const Prologue& outer, U64 frameBytes)
      : size(outer.tableBytes + 2 * kChecksumBytes), offset(frameBytes - kChecksumBytes - size) {}

  /// The share of these bytes and of the frame's start.
  [[nodiscard]] U64 checksumWith(const Prologue& outer, std::span<const U8> bytes) const {
    return shareOfChecksum(std::bit_cast<std::array<U8, sizeof(Prologue)>>(outer), 0) +
           shareOfChecksum(bytes, offset / sizeof(U64));
  }
};

}  // namespace tpczip::detail::ans
