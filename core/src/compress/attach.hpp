#pragma once

#include "compress/track_order.hpp"

namespace tpczip::detail {

/// The totals of `slotStarts` and `trackStarts`.
struct AttachedCounts {
  Scalar slots;     ///< Of the attached records. A track fills its slots from the start, and may leave some free.
  Scalar clusters;  ///< Of the columns.
};

/// Lets each track take its clusters, whose statuses then hold their slots, and fills the scratch's `slotStarts` and
/// `trackStarts`. `mostLengths`, unless empty, has the most that each stored track may take.
AttachedCounts attachClusters(const Context& context, const Input& input, const TrackOrder& order,
                              UnmanagedView<const U32> mostLengths, const CompressionScratch& scratch);

/// Ends each stored track after `lengths` clusters, leaves the rest unattached, and gives the new `trackStarts`' total.
Scalar shortenTracks(const Context& context, UnmanagedView<const U32> lengths, const CompressionScratch& scratch);

/// What its kernels work on. Only a cluster's owner changes its status, but other tracks that list it read it
/// meanwhile: hence their atomics.
struct Attaching {
  Input input;
  TrackOrder order;
  Segments slots;
  UnmanagedView<U32> statuses;
  UnmanagedView<U32> taken;
};

}  // namespace tpczip::detail
