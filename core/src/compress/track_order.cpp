#include "compress/track_order.hpp"

#include "execution/loops.hpp"
#include "sort/order.hpp"

namespace tpczip::detail {
namespace {

constexpr U32 kTrackIndexBits = 26;

KOKKOS_INLINE_FUNCTION U32 originOf(const Input& input, const Statuses& statuses, U32 track) {
  if (input.ok(track) == 0 || (statuses.rejectedOwners(track / 32) >> (track % 32) & 1) != 0) return kNoIndex;
  for (U32 hit = input.hits.starts(track + 1); hit-- > input.hits.starts(track);) {
    const U32 cluster = input.hitCluster(hit);
    if (input.fitUsed(hit) && statuses.words(cluster) == track) {
      return input.rows.holding(cluster) / kRows * kTimeLimit + input.fields.time(cluster);
    }
  }
  return kNoIndex;
}

/// Each track costs four cache misses that depend on each other, so those of later tracks are started early.
KOKKOS_INLINE_FUNCTION void prefetchOrigins(const Input& input, const UnmanagedView<U32>& statuses, U32 track) {
  constexpr U32 kAhead = 8;
  if (track + 2 * kAhead >= input.trackCount() || input.hits.starts(track + kAhead) == 0) return;
  const U32 farHit = input.hits.starts(track + 2 * kAhead) - 1;
  prefetch(input.hitCluster.data() + farHit);
  prefetch(input.hitState.data() + farHit);
  const U32 cluster = input.hitCluster(input.hits.starts(track + kAhead) - 1);
  prefetch(statuses.data() + cluster);
  prefetch(input.fields.time.data() + cluster);
}

void sortOriginsOnHost(const Context& context, const Segments& buckets, UnmanagedView<I64> keys) {
  forEach(
      context, "tpczip::orderTracks::sort", buckets.count, KOKKOS_LAMBDA(U32 bucket) {
        if (buckets.length(bucket) > 1) sortAlone(&keys(buckets.starts(bucket)), buckets.length(bucket), Ascending{});
      });
}

/// Most buckets are empty and the others lie side by side, so a team takes several that are far apart.
void sortOriginsInTeams(const Context& context, const Segments& buckets, UnmanagedView<I64> keys) {
  constexpr U32 kTeams = 1021;
  forEachTeam(
      context, "tpczip::orderTracks::sort", kTeams, {64}, KOKKOS_LAMBDA(const Team& team) {
        for (auto bucket = static_cast<U32>(team.league_rank()); bucket < buckets.count; bucket += kTeams) {
          const U32 count = buckets.length(bucket);
          if (count > 1) sortInTeam(team, slice(keys, buckets.starts(bucket), count), Ascending{});
        }
      });
}

}  // namespace

TrackOrder orderTracks(const Context& context, const Input& input, const Statuses& statuses,
                       const CompressionScratch& scratch) {
  KOKKOS_ASSERT(context.holds(scratch));
  KOKKOS_ASSERT(areApart(scratch.origins, scratch.originRanks, scratch.originKeys, statuses.words));
  KOKKOS_ASSERT(areApart(scratch.trackOrder, scratch.originKeys));
  const TimedRegion region = context.region("orderTracks");
  const UnmanagedView<U32> origins = scratch.origins;
  forEach(
      context, "tpczip::orderTracks::origins", input.trackCount(), KOKKOS_LAMBDA(U32 track) {
        prefetchOrigins(input, statuses.words, track);
        origins(track) = originOf(input, statuses, track);
      });

  const UnmanagedView<U32> sizes = scratch.bucketSizes;
  const UnmanagedView<U32> ranks = scratch.originRanks;
  context.fill(sizes, 0);
  forEach(
      context, "tpczip::orderTracks::count", input.trackCount(), KOKKOS_LAMBDA(U32 track) {
        if (origins(track) == kNoIndex) return;
        ranks(track) = Kokkos::atomic_fetch_add(&sizes(origins(track) >> kOriginBitsInBucket), 1U);
      });
  const Scalar count = scanLengths(context, sizes, scratch.bucketStarts);
  const Segments buckets{scratch.bucketStarts, kOriginBuckets};

  // The ranks depend on thread timing, but the keys are unique, so the sorted order does not.
  const UnmanagedView<I64> keys = scratch.originKeys;
  forEach(
      context, "tpczip::orderTracks::keys", input.trackCount(), KOKKOS_LAMBDA(U32 track) {
        const U32 origin = origins(track);
        if (origin == kNoIndex) return;
        keys(buckets.starts(origin >> kOriginBitsInBucket) + ranks(track)) =
            I64{lowBits(origin, kOriginBitsInBucket)} << kTrackIndexBits | track;
      });
  (context.kernels() == Kernels::team ? sortOriginsInTeams : sortOriginsOnHost)(context, buckets, keys);

  const UnmanagedView<U32> tracks = scratch.trackOrder;
  forEach(
      context, "tpczip::orderTracks::tracks", input.trackCount(), KOKKOS_LAMBDA(U32 stored) {
        if (stored < count()) tracks(stored) = lowBits(static_cast<U32>(keys(stored)), kTrackIndexBits);
      });
  return {tracks, count};
}

}  // namespace tpczip::detail
