#pragma once

#include "compress/attach.hpp"

namespace tpczip::detail {

struct FoundTracks {
  Scalar count;
  AttachedCounts attached;  ///< With the tracker's.
};

/// Links the clusters that the `storedTracks` have left unattached into tracks, as docs/track-finder.md describes, and
/// stores these after them: in the statuses, `slotStarts`, `trackStarts` and `foundQPt`. It lays out the late pool, and
/// waits for a count.
FoundTracks findTracks(const Context& context, const Input& input, const FrameHeader& header,
                       const Scalar& storedTracks, const AttachedCounts& attached, const CompressionScratch& scratch);

void includeScratchOfFinder(PoolSizes& pools, U64 clusters);

}  // namespace tpczip::detail
