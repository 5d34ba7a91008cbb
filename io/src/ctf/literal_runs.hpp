#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tpczip::detail::ctf {

// A payload is noise to ROOT's compressors. They find next to no repeats in it, and write its bytes one by one: as they
// are, or in a Huffman code. Such a run can be made again from the payload with no compression library.

/// The bits of each symbol of a deflate block's code for literals and lengths, or 0 for one that it lacks.
using CodeLengths = std::array<std::uint8_t, 288>;

inline constexpr std::uint32_t kLongestCodeWord = 15;

/// The canonical code of RFC 1951, with each word's first bit lowest. Throws for a length over kLongestCodeWord.
std::vector<std::uint32_t> codeWordsOf(std::span<const std::uint8_t> lengths);

/// Bytes of a record's content that follow each other in its compressed form too.
struct LiteralRun {
  std::uint64_t firstBit;  ///< In the compressed form.
  std::uint32_t start;     ///< In the content.
  std::uint32_t count;
  std::uint32_t code;  ///< Counted from 1. With 0 the bytes are as they are.
};

/// Shorter ones cost more to list than to keep.
inline constexpr std::uint32_t kShortestRun = 64;

struct UnpackedRecord {
  std::vector<std::uint8_t> content;
  std::vector<CodeLengths> codes;
  std::vector<LiteralRun> runs;  ///< They do not overlap in the compressed form.
};

/// Unpacks a record as `unpackRecord` does, and finds its runs.
UnpackedRecord findLiteralRuns(std::span<const std::uint8_t> stored, std::uint32_t contentBytes);

}  // namespace tpczip::detail::ctf
