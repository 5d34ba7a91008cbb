#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "chunks/deflate_stream.hpp"
#include "chunks/repeats.hpp"

namespace tpczip::detail {

/// A block of a deflate stream that has Huffman codes, and no matches but for runs of one byte and long repeats. Most
/// byte planes of clusters are noise with an uneven distribution, or nearly constant: a search for matches takes most
/// of a compressor's time there, and makes them larger. libdeflate and ISA-L cannot leave it out, and zlib-ng is slow
/// without.
class HuffmanBlock {
 public:
  /// Builds the code for `bytes`, which are not empty, from samples if they can stand for all. The bytes and their
  /// `repeats` outlive this.
  HuffmanBlock(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats);

  /// The size of the codes for some of those bytes, without their repeats.
  [[nodiscard]] std::size_t codedBytes(std::span<const std::uint8_t> part) const;
  /// An estimate.
  [[nodiscard]] std::size_t codedBytes() const { return codedBytes_; }

  /// Stores the bytes as they are if codes save next to nothing. It touches no more than those would take, and
  /// `BlockCode::kMostFrameBytes`.
  void write(DeflateBits& bits) const;

 private:
  struct Census {
    SymbolTally tally;
    bool isSampled;
  };

  HuffmanBlock(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats, const Census& census);
  static Census censusOf(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats);

  std::span<const std::uint8_t> bytes_;
  std::span<const Repeat> repeats_;
  BlockCode code_;
  std::size_t codedBytes_;
  bool isSampled_;
};

}  // namespace tpczip::detail
