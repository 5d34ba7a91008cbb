#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "chunks/repeats.hpp"

namespace tpczip::detail {

/// A block of a deflate stream (RFC 1951) that has Huffman codes, and no matches but for runs of one byte and long
/// repeats. Most byte planes of clusters are noise with an uneven distribution, or nearly constant: a search for
/// matches takes most of a compressor's time there, and makes them larger. libdeflate and ISA-L cannot leave it out,
/// and zlib-ng is slow without.
class HuffmanBlock {
 public:
  /// Builds the code for `bytes`, which are not empty. They and their `repeats` outlive this.
  HuffmanBlock(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats);

  /// The size of the codes for some of those bytes, without their repeats.
  [[nodiscard]] std::size_t codedBytes(std::span<const std::uint8_t> part) const;
  [[nodiscard]] std::size_t codedBytes() const { return codedBytes_; }

  /// Writes the block so that it ends with a whole byte, and gives its end. It touches less than 200 bytes more
  /// than the codes take.
  std::uint8_t* write(std::uint8_t* out, bool isLast) const;

 private:
  static constexpr std::size_t kSymbols = 286;  ///< The bytes, the end of the block, and the lengths of matches.

  std::span<const std::uint8_t> bytes_;
  std::span<const Repeat> repeats_;
  std::array<std::uint8_t, kSymbols> lengths_ = {};
  std::array<std::uint8_t, kSymbols> distanceLengths_ = {};
  std::size_t codedBytes_ = 0;
};

}  // namespace tpczip::detail
