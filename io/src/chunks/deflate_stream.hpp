#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

// The parts of a deflate stream (RFC 1951) that all its blocks share.

namespace tpczip::detail {

inline constexpr unsigned kEndOfBlock = 256;
inline constexpr unsigned kShortestMatch = 3;
inline constexpr unsigned kLongestMatch = 258;
inline constexpr unsigned kFarthestMatch = 32768;
inline constexpr unsigned kAllSymbols = 286;  ///< The bytes, the end of the block, and the lengths of matches.
inline constexpr unsigned kDistanceSymbols = 30;

using SymbolCounts = std::array<std::uint32_t, kAllSymbols>;
using CodeLengths = std::array<std::uint8_t, kAllSymbols>;

inline std::uint64_t wordAt(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// A match's length or distance: a symbol, and bits that follow its code.
struct MatchField {
  unsigned symbol;
  unsigned extra;
  unsigned extraBits;

  static constexpr MatchField of(unsigned value, unsigned keptBits, unsigned firstSymbol) {
    const unsigned extraBits = std::bit_width(value >> (keptBits + 1));
    return {firstSymbol + (extraBits << keptBits) + (value >> extraBits), value & ((1U << extraBits) - 1), extraBits};
  }
  static constexpr MatchField ofLength(unsigned length) {
    return length == kLongestMatch ? MatchField{kAllSymbols - 1, 0, 0}
                                   : of(length - kShortestMatch, 2, kEndOfBlock + 1);
  }
  static constexpr MatchField ofDistance(unsigned distance) { return of(distance - 1, 1, 0); }
};

/// The end of a stream that is being written. A copy can be used to go back. Each flush touches 8 bytes.
struct DeflateBits {
  std::uint8_t* out;
  std::uint64_t pending = 0;
  unsigned count = 0;

  /// At most 56 bits between flushes.
  void add(std::uint64_t bits, unsigned length) {
    pending |= bits << count;
    count += length;
  }

  void flush() {
    std::memcpy(out, &pending, sizeof pending);
    out += count / 8;
    pending >>= count & ~7U;
    count &= 7;
  }

  void put(std::uint64_t bits, unsigned length) {
    add(bits, length);
    flush();
  }

  /// Writes blocks that hold the bytes as they are. The last ends with a whole byte.
  void putStored(std::span<const std::uint8_t> bytes, bool endsStream = false);
};

/// How often a block has each symbol.
struct SymbolTally {
  SymbolCounts symbols = {};
  SymbolCounts distances = {};
  std::size_t extraBits = 0;
};

/// The Huffman codes of a block.
struct BlockCode {
  /// The header and the end of a block, and what a flush touches, take less than this.
  static constexpr std::size_t kMostFrameBytes = 320;

  /// At least one byte or match must have been counted.
  explicit BlockCode(const SymbolTally& tally);

  /// Without the block's header.
  [[nodiscard]] std::size_t bytesFor(const SymbolTally& tally) const;
  void writeHeader(DeflateBits& bits) const;

  CodeLengths lengths;
  CodeLengths distanceLengths;
};

/// The code of each symbol, with its bits in the order in which they are written.
SymbolCounts canonicalCodes(const CodeLengths& lengths);

}  // namespace tpczip::detail
