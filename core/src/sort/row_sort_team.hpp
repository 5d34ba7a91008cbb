#pragma once

#include "execution/crews.hpp"
#include "sort/crowded_rows.hpp"

namespace tpczip::detail {

/// The `team` row sort, with a team to a row of any length. A counting sort deals the clusters into small buckets, in
/// no fixed order. Each then finds its place, by counting those of its bucket that come before it.
template <class Records>
struct TeamRowSort {
  /// A row with more pairs in its buckets than this for each cluster is crowded. So the work is at most linear.
  static constexpr U32 kMostPairs = 64;

  Segments rows;
  ComesBefore<Records> less;
  UnmanagedView<U32> sorted;
  UnmanagedView<U64> dealt;           ///< In the order of the buckets: a cluster's coarse key, and below it its index.
  UnmanagedView<U32> crowdedLengths;  ///< 0 for a row that is sorted here.
  Scalar crowdedRows;
  U32 mostBuckets;

  struct Totals {
    U64 pairs;
    U32 lowest, highest;
  };

  [[nodiscard]] std::size_t scratchBytes() const {
    return sizeof(Totals) + TeamScratchView<U32>::shmem_size(mostBuckets);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const TeamCrew crew(team);
    const auto row = static_cast<U32>(team.league_rank());
    const U32 first = rows.starts(row);
    const U32 count = rows.length(row);
    if (count == 0) {
      if (crew.isLeader()) crowdedLengths(row) = 0;
      return;
    }
    const U32 buckets = lesser(count, mostBuckets);
    auto& totals = teamScratch<Totals>(team);
    const TeamScratchView<U32> ends(team.team_scratch(0), buckets);
    const UnmanagedView<U32> keys = slice(sorted, first, count);  // Until the clusters are dealt.
    const UnmanagedView<U64> slots = slice(dealt, first, count);

    if (crew.isLeader()) totals = {0, kNoIndex, 0};
    crew.each(buckets, [&](U32 bucket) { ends(bucket) = 0; });
    crew.wait();
    U32 lowest = kNoIndex;
    U32 highest = 0;
    crew.each(count, [&](U32 at) {
      const auto key = static_cast<U32>(less.key(first + at) >> (kPositionKeyBits - 32));
      keys(at) = key;
      lowest = lesser(lowest, key);
      highest = greater(highest, key);
    });
    Kokkos::atomic_min(&totals.lowest, lowest);
    Kokkos::atomic_max(&totals.highest, highest);
    crew.wait();
    lowest = totals.lowest;
    const U64 scale = (U64{buckets} << 32) / (U64{totals.highest - lowest} + 1);
    const auto bucketOf = [&](U32 key) { return static_cast<U32>((key - lowest) * scale >> 32); };

    U64 pairs = 0;
    crew.each(count, [&](U32 at) { pairs += Kokkos::atomic_fetch_add(&ends(bucketOf(keys(at))), 1U); });
    Kokkos::atomic_add(&totals.pairs, pairs);
    crew.wait();
    const bool isCrowded = totals.pairs > U64{kMostPairs} * count;
    if (crew.isLeader()) {
      crowdedLengths(row) = isCrowded ? count : 0;
      if (isCrowded) Kokkos::atomic_inc(&crowdedRows());
    }
    const U32 own = isCrowded ? 0 : count;
    crew.scan(
        buckets, [&](U32 bucket) { return ends(bucket); },
        [&](U32 bucket, U32 start, U32 /*size*/) { ends(bucket) = start; });
    crew.each(own, [&](U32 at) {
      const U32 key = keys(at);
      slots(Kokkos::atomic_fetch_add(&ends(bucketOf(key)), 1U)) = U64{key} << 32 | (first + at);
    });
    crew.wait();

    // A thread takes a slot, not a cluster, so that neighbouring threads read and write side by side.
    crew.each(own, [&](U32 slot) {
      const U32 bucket = bucketOf(static_cast<U32>(slots(slot) >> 32));
      const U32 begin = bucket == 0 ? 0 : ends(bucket - 1);
      keys(begin + rankIn(slice(slots, begin, ends(bucket) - begin), slots(slot))) = static_cast<U32>(slots(slot));
    });
  }

  /// Only equal keys need a look at the clusters themselves.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 rankIn(const UnmanagedView<U64>& bucket, U64 own) const {
    U32 rank = 0;
    U32 equal = 0;
    for (U32 at = 0; at < lengthOf(bucket); ++at) {
      rank += static_cast<U32>(bucket(at) >> 32 < own >> 32);
      equal += static_cast<U32>(bucket(at) >> 32 == own >> 32);
    }
    for (U32 at = 0; at < (equal > 1 ? lengthOf(bucket) : 0); ++at) {
      const U64 other = bucket(at);
      if (other != own && other >> 32 == own >> 32)
        rank += static_cast<U32>(less(static_cast<U32>(other), static_cast<U32>(own)));
    }
    return rank;
  }
};

/// Fills `sorted` with the indices of `records`, each row in `order`, which is not none. Waits, to learn whether any
/// row is crowded.
template <class Records>
void sortRowsInTeams(const Context& context, const Segments& rows, const Records& records, SortOrder order,
                     const RowSortScratch& scratch, UnmanagedView<U32> sorted) {
  constexpr U32 kMostBuckets = 8192;
  constexpr U32 kOtherScratchBytes = 4608;  // For alignment, and for the team's scan.
  KOKKOS_ASSERT(order != SortOrder::none && areApart(sorted, scratch.dealt, scratch.crowdedIndices));
  const TimedRegion region = context.region("sortRows");
  const U32 bucketsThatFit = (static_cast<U32>(TeamPolicy::scratch_size_max(0)) - kOtherScratchBytes) / sizeof(U32);
  const TeamRowSort<Records> kernel{rows,
                                    {records, order},
                                    sorted,
                                    scratch.dealt,
                                    slice(scratch.crowdedLengths, 0, rows.count),
                                    context.newScalar(),
                                    lesser(scratch.longestRow, lesser(kMostBuckets, bucketsThatFit))};
  // A thread should have several clusters, or the team's barriers outweigh its work.
  const int threads = rows.total > U64{2048} * rows.count ? 256 : 64;
  forEachTeam(context, "tpczip::sortRows", rows.count, {threads, kernel.scratchBytes()}, kernel);
  if (context.valueOf(kernel.crowdedRows) != 0) sortCrowdedRows(context, rows, kernel.less, scratch, sorted);
}

}  // namespace tpczip::detail
