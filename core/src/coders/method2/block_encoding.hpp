#pragma once

#include "coders/method2/fitting.hpp"
#include "coders/method2/layout.hpp"
#include "coders/method2/streams.hpp"

namespace tpczip::detail::ans::method2 {

/// The most that a step of any model drafts. A symbol takes a note and a number; raw bits take a note and two.
inline constexpr U32 kMostNotesInStep = 14;
inline constexpr U32 kMostNumbersInStep = 20;
/// For the `host` shape's draft of a block.
inline constexpr std::size_t kDraftBytes =
    (kLaneLength + 1) * (sizeof(U16) * kLanes * kMostNumbersInStep + sizeof(U32) * kMostNotesInStep) + 1024;
/// What a block's place in `staged` must have beyond its words.
inline constexpr U32 kStagingMargin = 3 * kLanes;

/// The encoder takes each stream through its model three times.
enum class Pass {
  observe,  ///< The first steps of a few blocks, for the weights.
  count,    ///< The first steps of many blocks, for the tables.
  encode,
};

struct BlockEncoding {
  Pass pass;
  Parameters parameters;
  UnmanagedView<U8> drafts;
  UnmanagedView<U16> observations;
  U32 observedSteps;
  UnmanagedView<U32> histograms;  ///< One or more.
  UnmanagedView<const SymbolCode> codes;
  UnmanagedView<U16> staged;
  UnmanagedView<const U32> stagingStarts;  ///< For each block and one more, in units of 8 bytes.
  /// Gets all but `checksum` and `end`. A block's words end where its place does, if they fit there.
  UnmanagedView<IndexEntry> index;
  UnmanagedView<U64> wordsByField;
};

struct Streams {
  RowStream rows;
  TrackStream tracks;
  AttachedStream attached;
  UnattachedStream unattached;
};

/// Runs a pass over all streams.
void encodeBlocks(const Context& context, const BlockEncoding& encoding, const BlockCounts& counts,
                  const Streams& streams);

}  // namespace tpczip::detail::ans::method2
