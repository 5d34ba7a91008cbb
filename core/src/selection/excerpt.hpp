#pragma once

#include <optional>
#include <span>
#include <vector>

#include "coders/method2/layout.hpp"
#include "filter/selection.hpp"
#include "tpczip/internal/cluster_format.hpp"
#include "tpczip/internal/excerpt.hpp"
#include "tpczip/internal/reach.hpp"

namespace tpczip::detail {

static_assert(kReachBlockClusters == ans::method2::kBlockEntries);

/// Its bytes are the frame's up to the first block, then the blocks that were read, and the zeros that end a frame.
/// Of a recoded frame, the bytes and the header are those of its stored columns.
struct Excerpt {
  FrameHeader header;
  Selection selection;
  std::vector<U32> reach;  ///< Without its seal.
  ans::Prologue prologue{};
  std::vector<U32> wanted{};   ///< The attached blocks in which a track starts that may meet the selection.
  std::vector<U32> numbers{};  ///< Of the blocks that were read, among those of all streams.
  std::vector<ans::method2::IndexEntry> index{};  ///< Theirs, with the ends that they have in the excerpt.
  std::optional<FrameHeader> ofO2{};              ///< The header of a recoded frame.
  std::vector<U8> directions{};

  [[nodiscard]] std::span<const U32> entryOf(U32 block) const {
    return std::span(reach).subspan(std::size_t{block} * kReachWords, kReachWords);
  }

  /// Whether the index lets a track that starts in this attached block have a cluster in `other`.
  [[nodiscard]] bool reaches(U32 block, const Selection& other) const {
    const std::span<const U32> entry = entryOf(block);
    const U64 sectors = entry[lowSectorsWord] | U64{lowBits(entry[highSectorsAndSumWord], kHighSectors)} << kLowSectors;
    return other.meets(sectors, kTimeMask - entry[beforeEndWord], entry[latestWord]);
  }
};

[[noreturn]] inline void failReach(U32 block) {
  failData("reach: does not describe the tracks of block " + std::to_string(block) +
           ", so a selection could miss clusters; `tpczip repack --archive` makes this index anew");
}

/// For each track of an excerpt's columns, its place in the whole frame.
struct ExcerptTracks {
  std::vector<U32> numbers;
  std::vector<U32> starts;  ///< Among the attached clusters.
};

/// Gives columns that make a frame of their own, with the wanted blocks' tracks and the wanted sectors' other clusters.
ExcerptTracks decodeExcerpt(const Context& context, const Excerpt& excerpt, UnmanagedView<const U8> bytes,
                            DeviceCompressedFrame& columns);

}  // namespace tpczip::detail
