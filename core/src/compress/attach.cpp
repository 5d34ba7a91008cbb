#include "compress/attach.hpp"

#include "compress/attach_host.hpp"
#include "compress/attach_team.hpp"

namespace tpczip::detail {

AttachedCounts attachClusters(const Context& context, const Input& input, const TrackOrder& order,
                              UnmanagedView<const U32> mostLengths, const CompressionScratch& scratch) {
  // What nTrackClusters can hold. A longer track ends there, and the rest of its clusters stay unattached.
  constexpr U32 kMostTrackClusters = 65535;
  const TimedRegion region = context.region("attach");
  const UnmanagedView<U32> lengths = scratch.trackLengths;
  KOKKOS_ASSERT(context.holds(scratch) && areApart(lengths, order.tracks, mostLengths, scratch.statuses));
  forEach(
      context, "tpczip::attach::room", input.trackCount(), KOKKOS_LAMBDA(U32 stored) {
        if (stored >= order.count()) {
          lengths(stored) = 0;
        } else {
          lengths(stored) = mostLengths.size() != 0
                                ? mostLengths(stored)
                                : lesser(input.hits.length(order.tracks(stored)), kMostTrackClusters);
        }
      });
  const Scalar slots = scanLengths(context, lengths, scratch.slotStarts);
  const Attaching job{input, order, {scratch.slotStarts, input.trackCount()}, scratch.statuses, lengths};
  (context.kernels() == Kernels::team ? attachInTeams : attachOnHost)(context, job);
  return {slots, scanLengths(context, lengths, scratch.trackStarts)};
}

Scalar shortenTracks(const Context& context, UnmanagedView<const U32> lengths, const CompressionScratch& scratch) {
  const TimedRegion region = context.region("attach");
  const Segments slots{scratch.slotStarts, lengthOf(lengths)};
  const UnmanagedView<U32> statuses = scratch.statuses;
  forEach(
      context, "tpczip::attach::shorten", lengthOf(statuses), KOKKOS_LAMBDA(U32 cluster) {
        if (!status::isAttached(statuses(cluster))) return;
        const U32 slot = status::slot(statuses(cluster));
        const U32 track = slots.holding(slot);
        if (slot - slots.starts(track) >= lengths(track)) statuses(cluster) = status::kUnclaimed;
      });
  return scanLengths(context, lengths, scratch.trackStarts);
}

}  // namespace tpczip::detail
