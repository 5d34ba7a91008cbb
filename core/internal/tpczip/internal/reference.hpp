#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// What `decompress` does without filters, in plain serial code that is written from the specification alone.
/// Checks the digest, and throws Error for bad input; the values of `frame` are then unspecified.
void referenceDecompress(const HostCompressedFrame& compressed, bool withTracks, HostFrame& frame);

/// The settings that a frame was compressed with. Where they are unknown, those that lose nothing.
CompressionSettings settingsOf(const FrameHeader& header);

struct Comparison {
  std::uint64_t nMissing = 0;       ///< Clusters that should have come back and did not.
  std::uint64_t nUnexpected = 0;    ///< Clusters that came back and should not have. A changed one counts in both.
  std::uint64_t nCappedValues = 0;  ///< Values of qTot and qMax that truncation cuts down to its largest.
  std::vector<std::string> first;   ///< The first differences in words, those of the field and frame length too.

  [[nodiscard]] bool equal() const { return first.empty(); }
  /// One line with the counts and the first differences.
  [[nodiscard]] std::string describe() const;
};

/// Compares `decoded`, whose rows may be in any order, with what must come back from `original` under `settings`
/// (see `settingsOf`). Works row by row. Throws Error if either frame breaks the format's rules.
Comparison compareWithOriginal(const HostFrame& original, const CompressionSettings& settings,
                               const HostFrame& decoded);

}  // namespace tpczip::detail
