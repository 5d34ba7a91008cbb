#pragma once

#include "sort/network_sort.hpp"
#include "sort/row_sort.hpp"
#include "sort/segmented_sort.hpp"

namespace tpczip::detail {

/// The `team` row sort, within one team's scratch memory. A counting sort brings each cluster into a small bucket, in
/// no fixed order; each then finds its own place, by counting those of its bucket that come before it.
template <class Records>
struct TeamRowSort {
  /// With more comparisons a cluster than this, the network is faster.
  static constexpr U64 kMostComparisons = 128;
  static constexpr U32 kMostWithoutBuckets = 64;

  Segments rows;
  ComesBefore<Records> less;
  UnmanagedView<U32> sorted;
  U32 longest;  ///< Longer rows are left out.

  [[nodiscard]] KOKKOS_FUNCTION static U32 bucketsFor(U32 count) { return lesser(count, kMostTeamBuckets); }

  [[nodiscard]] std::size_t scratchBytes() const {
    return TeamScratchView<U32>::shmem_size(bucketsFor(longest)) + TeamScratchView<U16>::shmem_size(longest);
  }

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const U32 first = rows.starts(team.league_rank());
    const U32 count = rows.length(team.league_rank());
    const auto before = [&](U32 a, U32 b) { return less(first + a, first + b); };
    if (count > longest) return;
    if (count <= kMostWithoutBuckets) {
      return acrossTeam(team, count, [&](U32 at) {
        U32 place = 0;
        for (U32 other = 0; other < count; ++other) place += static_cast<U32>(before(other, at));
        sorted(first + place) = first + at;
      });
    }
    const U32 buckets = bucketsFor(count);
    const TeamScratchView<U32> ends(team.team_scratch(0), buckets);
    const TeamScratchView<U16> members(team.team_scratch(0), count);

    Kokkos::MinMaxScalar<U64> keys{};
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, count),
        [&](U32 at, Kokkos::MinMaxScalar<U64>& range) {
          range.min_val = lesser(range.min_val, less.key(first + at));
          range.max_val = greater(range.max_val, less.key(first + at));
        },
        Kokkos::MinMax<U64>(keys));
    const auto shift = Kokkos::Experimental::bit_width_builtin((keys.max_val - keys.min_val) / buckets);
    const auto bucketOf = [&](U32 at) { return static_cast<U32>((less.key(first + at) - keys.min_val) >> shift); };

    acrossTeam(team, buckets, [&](U32 bucket) { ends(bucket) = 0; });
    team.team_barrier();
    acrossTeam(team, count, [&](U32 at) { Kokkos::atomic_inc(&ends(bucketOf(at))); });
    team.team_barrier();
    const bool crowded = turnIntoStarts(team, ends) > kMostComparisons * count;
    acrossTeam(team, count,
               [&](U32 at) { members(Kokkos::atomic_fetch_add(&ends(bucketOf(at)), 1U)) = static_cast<U16>(at); });
    team.team_barrier();

    if (crowded) {
      sortInTeam(team, members, count, before);
      acrossTeam(team, count, [&](U32 slot) { sorted(first + slot) = first + members(slot); });
      return;
    }
    acrossTeam(team, count, [&](U32 slot) {
      const U32 at = members(slot);
      const U32 bucket = bucketOf(at);
      U32 place = bucket == 0 ? 0 : ends(bucket - 1);
      for (U32 other = place; other < ends(bucket); ++other)
        place += static_cast<U32>(other != slot && before(members(other), at));
      sorted(first + place) = first + at;
    });
  }

  /// Returns the sum of the sizes' squares.
  KOKKOS_FUNCTION static U64 turnIntoStarts(const Team& team, const TeamScratchView<U32>& sizes) {
    const auto range = Kokkos::TeamThreadRange(team, lengthOf(sizes));
    U64 squares = 0;
    Kokkos::parallel_reduce(range, [&](U32 bucket, U64& sum) { sum += U64{sizes(bucket)} * sizes(bucket); }, squares);
    team.team_barrier();
    Kokkos::parallel_scan(range, [&](U32 bucket, U32& sum, bool isFinal) {
      const U32 size = sizes(bucket);
      if (isFinal) sizes(bucket) = sum;
      sum += size;
    });
    team.team_barrier();
    return squares;
  }
};

/// Sorts the rows of over `shortest` clusters with Kokkos Kernels, which allocates and waits. Its keys are the
/// positions alone, so a team then settles the row's ties: a thread each short run, or all threads the row if a run is
/// long.
template <class Records>
void sortLongRows(const Context& context, const Segments& rows, const ComesBefore<Records>& less, U32 shortest,
                  const RowSortScratch& scratch, UnmanagedView<U32> sorted) {
  constexpr U32 kLongRun = 32;
  const UnmanagedView<U32> lengths = slice(scratch.longLengths, 0, rows.count);
  const UnmanagedView<I64> keys = scratch.longKeys;
  const UnmanagedView<U32> indices = scratch.longIndices;
  forEach(
      context, "tpczip::sortRows::long", rows.count,
      KOKKOS_LAMBDA(U32 row) { lengths(row) = rows.length(row) > shortest ? rows.length(row) : 0; });
  const Segments longRows = segmentsOf(context, lengths, scratch.longStarts);
  forEach(
      context, "tpczip::sortRows::keys", static_cast<U32>(longRows.total), KOKKOS_LAMBDA(U32 at) {
        const U32 row = longRows.holding(at);
        indices(at) = rows.starts(row) + at - longRows.starts(row);
        keys(at) = static_cast<I64>(less.key(indices(at)));
      });
  sortSegments(context, longRows, keys, I64{1} << 40, indices);
  forEachTeam(
      context, "tpczip::sortRows::ties", rows.count, {256}, KOKKOS_LAMBDA(const Team& team) {
        const U32 count = lengths(team.league_rank());
        if (count == 0) return;
        const auto key = slice(keys, longRows.starts(team.league_rank()), count);
        const auto order = slice(indices, longRows.starts(team.league_rank()), count);
        U32 inLongRuns = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, count),
            [&](U32 at, U32& sum) { sum += static_cast<U32>(at >= kLongRun && key(at) == key(at - kLongRun)); },
            inLongRuns);
        if (inLongRuns != 0) {
          sortInTeam(team, order, count, less);
        } else {
          acrossTeam(team, count, [&](U32 begin) {
            if (begin != 0 && key(begin - 1) == key(begin)) return;
            U32 end = begin + 1;
            while (end < count && key(end) == key(begin)) ++end;
            if (end - begin > 1) sortAlone(&order(begin), end - begin, less);
          });
        }
        team.team_barrier();
        acrossTeam(team, count, [&](U32 at) { sorted(rows.starts(team.league_rank()) + at) = order(at); });
      });
}

/// Fills `sorted` with the indices of `records`, each row in `order`, which is not none.
template <class Records>
void sortRowsInTeams(const Context& context, const Segments& rows, const Records& records, SortOrder order,
                     const RowSortScratch& scratch, UnmanagedView<U32> sorted) {
  const TimedRegion region = context.region("sortRows");
  const TeamRowSort<Records> kernel{rows, {records, order}, sorted, lesser(scratch.longestRow, longestTeamRow())};
  forEachTeam(context, "tpczip::sortRows", rows.count, {256, kernel.scratchBytes()}, kernel);
  if (scratch.longestRow > kernel.longest) sortLongRows(context, rows, kernel.less, kernel.longest, scratch, sorted);
}

}  // namespace tpczip::detail
