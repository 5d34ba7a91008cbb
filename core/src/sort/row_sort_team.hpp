#pragma once

#include "sort/network_sort.hpp"
#include "sort/row_sort.hpp"
#include "sort/segmented_sort.hpp"

namespace tpczip::detail {

/// The `team` row sort, within one team's scratch memory. A counting sort brings each cluster into a small bucket, in
/// no fixed order; each then finds its own place, by counting those of its bucket that come before it.
template <class Records>
struct TeamRowSort {
  /// With more pairs in the buckets than this for each cluster, the network is faster.
  static constexpr U32 kMostPairs = 64;

  Segments rows;
  ComesBefore<Records> less;
  UnmanagedView<U32> sorted;
  UnmanagedView<U32> crowded;  ///< For each row, whether it is left to the network.
  U32 longest;                 ///< Longer rows are left out.
  U32 room;                    ///< The 16-bit words for a row: one for each cluster, and a second if they fit.

  struct Totals {
    U32 lowest, highest, pairs;
  };

  [[nodiscard]] KOKKOS_FUNCTION static U32 bucketsFor(U32 count) { return lesser(count, kMostTeamBuckets); }

  [[nodiscard]] std::size_t scratchBytes() const {
    return sizeof(Totals) + TeamScratchView<U32>::shmem_size(bucketsFor(longest)) +
           TeamScratchView<U16>::shmem_size(room);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team) const {
    const U32 first = rows.starts(team.league_rank());
    const U32 count = rows.length(team.league_rank()) > longest ? 0 : rows.length(team.league_rank());
    const U32 buckets = bucketsFor(count);
    auto& totals = teamScratch<Totals>(team);
    const TeamScratchView<U32> ends(team.team_scratch(0), buckets);
    const TeamScratchView<U16> members(team.team_scratch(0), room);
    const bool keyed = 2 * count <= room;
    const auto coarseKey = [&](U32 at) { return static_cast<U32>(less.key(first + at) >> 8); };

    if (team.team_rank() == 0) totals = {kNoIndex, 0, 0};
    acrossTeam(team, buckets, [&](U32 bucket) { ends(bucket) = 0; });
    team.team_barrier();
    U32 lowest = kNoIndex;
    U32 highest = 0;
    acrossTeam(team, count, [&](U32 at) {
      lowest = lesser(lowest, coarseKey(at));
      highest = greater(highest, coarseKey(at));
    });
    Kokkos::atomic_min(&totals.lowest, lowest);
    Kokkos::atomic_max(&totals.highest, highest);
    team.team_barrier();
    lowest = totals.lowest;
    const auto shift = Kokkos::Experimental::bit_width_builtin((totals.highest - lowest) / greater(buckets, 1U));
    // The bucket, and the key's next 16 bits, which settle most comparisons without a read of the clusters.
    const auto finerKey = [&](U32 at) {
      return static_cast<U32>((less.key(first + at) - (U64{lowest} << 8)) << 8 >> shift);
    };

    U32 pairs = 0;
    acrossTeam(team, count, [&](U32 at) { pairs += Kokkos::atomic_fetch_add(&ends(finerKey(at) >> 16), 1U); });
    Kokkos::atomic_add(&totals.pairs, pairs);
    team.team_barrier();
    turnIntoStarts(team, ends);
    team.team_barrier();
    acrossTeam(team, count, [&](U32 at) {
      const U32 key = finerKey(at);
      const U32 slot = Kokkos::atomic_fetch_add(&ends(key >> 16), 1U);
      members(slot) = static_cast<U16>(at);
      if (keyed) members(count + slot) = static_cast<U16>(key);
    });
    team.team_barrier();

    const bool isCrowded = totals.pairs > kMostPairs * count;
    if (team.team_rank() == 0) crowded(team.league_rank()) = static_cast<U32>(isCrowded);
    acrossTeam(team, isCrowded ? 0 : count, [&](U32 at) {
      const U32 key = finerKey(at);
      const U32 begin = key >> 16 == 0 ? 0 : ends((key >> 16) - 1);
      const U32 end = ends(key >> 16);
      const auto own = static_cast<U16>(keyed ? key : 0);
      const auto keyAt = [&](U32 slot) { return keyed ? members(count + slot) : U16{0}; };
      U32 place = begin;
      U32 equal = 0;
      for (U32 slot = begin; slot < end; ++slot) {
        place += static_cast<U32>(keyAt(slot) < own);
        equal += static_cast<U32>(keyAt(slot) == own);
      }
      for (U32 slot = begin; slot < (equal > 1 ? end : 0); ++slot)
        place += static_cast<U32>(keyAt(slot) == own && members(slot) != at && less(first + members(slot), first + at));
      sorted(first + place) = first + at;
    });
  }

  /// Each thread takes a run of buckets, so that the team scans only once.
  KOKKOS_FORCEINLINE_FUNCTION static void turnIntoStarts(const Team& team, const TeamScratchView<U32>& sizes) {
    const U32 run = divideUp(lengthOf(sizes), static_cast<U32>(team.team_size()));
    const U32 begin = static_cast<U32>(team.team_rank()) * run;
    const U32 end = lesser(begin + run, lengthOf(sizes));
    U32 sum = 0;
    for (U32 bucket = begin; bucket < end; ++bucket) sum += sizes(bucket);
    sum = team.team_scan(sum);
    for (U32 bucket = begin; bucket < end; ++bucket) {
      const U32 size = sizes(bucket);
      sizes(bucket) = sum;
      sum += size;
    }
  }
};

/// A kernel of its own, since a loop of barriers slows down the whole of the kernel that has it.
template <class Records>
void sortCrowdedRows(const Context& context, const TeamRowSort<Records>& sort) {
  forEachTeam(
      context, "tpczip::sortRows::crowded", sort.rows.count, {256, TeamScratchView<U16>::shmem_size(sort.longest)},
      KOKKOS_LAMBDA(const Team& team) {
        if (sort.crowded(team.league_rank()) == 0) return;
        const U32 first = sort.rows.starts(team.league_rank());
        const U32 count = sort.rows.length(team.league_rank());
        const TeamScratchView<U16> members(team.team_scratch(0), count);
        acrossTeam(team, count, [&](U32 at) { members(at) = static_cast<U16>(at); });
        team.team_barrier();
        sortInTeam(team, members, count, [&](U32 a, U32 b) { return sort.less(first + a, first + b); });
        acrossTeam(team, count, [&](U32 slot) { sort.sorted(first + slot) = first + members(slot); });
      });
}

/// Sorts the rows of over `shortest` clusters with Kokkos Kernels, which allocates and waits. Its keys are the
/// positions alone, so a team then settles the row's ties: a thread each short run, or all threads the row if a run is
/// long.
template <class Records>
void sortLongRows(const Context& context, const Segments& rows, const ComesBefore<Records>& less, U32 shortest,
                  const RowSortScratch& scratch, UnmanagedView<U32> sorted) {
  constexpr U32 kLongRun = 32;
  const UnmanagedView<U32> lengths = slice(scratch.perRow, 0, rows.count);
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
  const TeamRowSort<Records> kernel{rows,
                                    {records, order},
                                    sorted,
                                    scratch.perRow,
                                    lesser(scratch.longestRow, longestTeamRow()),
                                    lesser(2 * scratch.longestRow, longestTeamRow())};
  // A thread should have several clusters, or the team's barriers outweigh its work.
  const int threads = rows.total > U64{2048} * rows.count ? 256 : 64;
  forEachTeam(context, "tpczip::sortRows", rows.count, {threads, kernel.scratchBytes()}, kernel);
  sortCrowdedRows(context, kernel);
  if (scratch.longestRow > kernel.longest) sortLongRows(context, rows, kernel.less, kernel.longest, scratch, sorted);
}

}  // namespace tpczip::detail
