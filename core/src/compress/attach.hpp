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

/// Lets each track take its clusters, whose fates then hold their slots.
StoredTracks attachClusters(const Launcher& launcher, const Input& input, const TrackOrder& order, U32* fates);

}  // namespace tpczip::detail
