#include "compress/track_order.hpp"

#include "sort/order.hpp"
#include "sort/segmented_sort.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {
namespace {

// A track's origin is its first cluster's sector and time. The upper bits choose a bucket, which is then sorted.
constexpr U32 kOriginBitsInBucket = 14;
constexpr U32 kOriginBuckets = (kSectors * kTimeLimit) >> kOriginBitsInBucket;
constexpr U32 kTrackIndexBits = 26;

KOKKOS_INLINE_FUNCTION U32 originOf(const Input& input, const Fates& fates, U32 track) {
  if (input.ok[track] == 0 || (fates.rejectedOwners[track / 32] >> (track % 32) & 1) != 0) return kNoIndex;
  for (U32 hit = input.hits.starts[track + 1]; hit-- > input.hits.starts[track];) {
    const U32 cluster = input.hitCluster[hit];
    if (input.fitUsed(hit) && fates.words[cluster] == track) {
      return input.rows.holding(cluster) / kRows * kTimeLimit + input.fields.time[cluster];
    }
  }
  return kNoIndex;
}

/// Each track costs four cache misses that depend on each other, so those of later tracks are started early.
KOKKOS_INLINE_FUNCTION void prefetchOrigins(const Input& input, const U32* fates, U32 track) {
  constexpr U32 kAhead = 8;
  if (track + 2 * kAhead >= input.trackCount() || input.hits.starts[track + kAhead] == 0) return;
  const U32 farHit = input.hits.starts[track + 2 * kAhead] - 1;
  prefetch(input.hitCluster + farHit);
  prefetch(input.hitState + farHit);
  const U32 cluster = input.hitCluster[input.hits.starts[track + kAhead] - 1];
  prefetch(fates + cluster);
  prefetch(input.fields.time + cluster);
}

struct KeyBefore {
  KOKKOS_FUNCTION bool operator()(I64 a, I64 b) const { return a < b; }
};

void sortOriginBuckets(const Launcher& launcher, const Segments& buckets, I64* keys, U32* tracks) {
  if (launcher.teams()) {
    sortSegments(launcher, buckets, keys, I64{1} << (kOriginBitsInBucket + kTrackIndexBits), tracks);
    return;
  }
  forEach(
      launcher, "tpczip::orderTracks::sort", buckets.count, KOKKOS_LAMBDA(U32 bucket) {
        if (buckets.length(bucket) < 2) return;
        sortAlone(keys + buckets.starts[bucket], buckets.length(bucket), KeyBefore{});
        for (U32 at = buckets.starts[bucket]; at < buckets.starts[bucket + 1]; ++at) {
          tracks[at] = lowBits(static_cast<U32>(keys[at]), kTrackIndexBits);
        }
      });
}

}  // namespace

TrackOrder orderTracks(const Launcher& launcher, const Input& input, const Fates& fates) {
  const Stage stage = launcher.stage("orderTracks");
  U32* const origins = launcher.scratch<U32>("trackOrigins", input.trackCount());
  forEach(
      launcher, "tpczip::orderTracks::origins", input.trackCount(), KOKKOS_LAMBDA(U32 track) {
        prefetchOrigins(input, fates.words, track);
        origins[track] = originOf(input, fates, track);
      });

  U32* const sizes = launcher.zeroedScratch<U32>("originBucketSizes", kOriginBuckets);
  U32* const ranks = launcher.scratch<U32>("originRanks", input.trackCount());
  forEach(
      launcher, "tpczip::orderTracks::count", input.trackCount(), KOKKOS_LAMBDA(U32 track) {
        if (origins[track] == kNoIndex) return;
        ranks[track] = Kokkos::atomic_fetch_add(sizes + (origins[track] >> kOriginBitsInBucket), 1U);
      });
  const Segments buckets = segmentsOf(launcher, "originBuckets", sizes, kOriginBuckets);

  // The ranks depend on thread timing, but the keys are unique, so the sorted order does not.
  I64* const keys = launcher.scratch<I64>("sortKeys", buckets.total);
  U32* const tracks = launcher.scratch<U32>("trackOrder", buckets.total);
  forEach(
      launcher, "tpczip::orderTracks::keys", input.trackCount(), KOKKOS_LAMBDA(U32 track) {
        const U32 origin = origins[track];
        if (origin == kNoIndex) return;
        const U32 at = buckets.starts[origin >> kOriginBitsInBucket] + ranks[track];
        keys[at] = I64{lowBits(origin, kOriginBitsInBucket)} << kTrackIndexBits | track;
        tracks[at] = track;
      });
  sortOriginBuckets(launcher, buckets, keys, tracks);
  return {tracks, static_cast<U32>(buckets.total)};
}

}  // namespace tpczip::detail
