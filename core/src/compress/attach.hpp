#pragma once

#include "compress/input.hpp"
#include "compress/track_order.hpp"

namespace tpczip::detail {

/// The tracks to be stored, each with a segment of `slots` and one of `clusters`.
struct StoredTracks {
  const U32* inputTracks = nullptr;
  Segments slots;     ///< Of the attached records. A track fills its segment from the start, and may leave some free.
  Segments clusters;  ///< Of the columns.
};

/// Lets each track take its clusters, whose fates then hold their slots. `lengths`, unless null, has the most that
/// each may take.
StoredTracks attachClusters(const Launcher& launcher, const Input& input, const TrackOrder& order, const U32* lengths,
                            U32* fates);

}  // namespace tpczip::detail
