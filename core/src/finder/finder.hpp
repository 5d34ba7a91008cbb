#pragma once

#include "compress/attach.hpp"

// A cluster's gain is what its position would cost unattached, less what its residuals cost (costs.hpp). The steps:
//   sweep     In each sector, followers move inward row by row, and bid for the cluster with the best gain. A follower
//             that leaves the sector or misses too many rows ends as a piece (sweep.hpp, follower.hpp).
//   measure   Each piece gets its curvature from a circle through three points (pieces.hpp).
//   join      Each piece bids for the one that goes on from it best, in its sector or the next (joining.hpp).
//   try       The model runs along each chain as the encoder will. The chain ends where its gain is highest, and
//             becomes a track if that pays for a header (trials.hpp).
// All is in integers, the highest bid wins, and an index settles a tie, so every build finds the same tracks. The work
// for each cluster is bounded, and what exceeds a bound stays unattached. The constants were fitted to the simulated
// samples pbpb-2m.h5 and pp-500k.h5, and to a small frame from `simulate`.
namespace tpczip::detail {

struct FoundTracks {
  Scalar count;
  AttachedCounts attached;  ///< With the tracker's.
};

/// Links the clusters that the `storedTracks` have left unattached into tracks, and stores these after them: in the
/// statuses, `slotStarts`, `trackStarts` and `foundQPt`. It lays out the late pool, and waits for a count.
FoundTracks findTracks(const Context& context, const Input& input, const FrameHeader& header,
                       const Scalar& storedTracks, const AttachedCounts& attached, const CompressionScratch& scratch);

void includeScratchOfFinder(PoolSizes& pools, U64 clusters);

}  // namespace tpczip::detail
