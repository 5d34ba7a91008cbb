#pragma once

#include <vector>

#include "sort/order.hpp"
#include "sort/row_sort.hpp"
#include "sort/segmented_sort.hpp"

// The rows that the team's sort leaves, because their clusters crowd into few buckets.
namespace tpczip::detail {

/// Sorts rows with Kokkos Kernels, which allocates and waits. `chosen` has a segment for each row, which is empty or as
/// long as the row, and lays out `keys` and `indices`. The keys are the positions alone, so a team then settles a row's
/// ties: a thread each short run, or all threads the row if a run is long.
template <class Records>
void sortRowsWithKokkosKernels(const Context& context, const Segments& rows, const Segments& chosen,
                               const ComesBefore<Records>& less, UnmanagedView<I64> keys, UnmanagedView<U32> indices,
                               UnmanagedView<U32> sorted) {
  constexpr U32 kLongRun = 32;
  forEach(
      context, "tpczip::sortRows::keys", static_cast<U32>(chosen.total), KOKKOS_LAMBDA(U32 at) {
        const U32 row = chosen.holding(at);
        indices(at) = rows.starts(row) + at - chosen.starts(row);
        keys(at) = static_cast<I64>(less.key(indices(at)));
      });
  sortSegments(context, chosen, keys, I64{1} << kPositionKeyBits, indices);
  forEachTeam(
      context, "tpczip::sortRows::ties", rows.count, {256}, KOKKOS_LAMBDA(const Team& team) {
        const U32 count = chosen.length(team.league_rank());
        if (count == 0) return;
        const auto key = slice(keys, chosen.starts(team.league_rank()), count);
        const auto order = slice(indices, chosen.starts(team.league_rank()), count);
        U32 inLongRuns = 0;
        Kokkos::parallel_reduce(
            Kokkos::TeamThreadRange(team, count),
            [&](U32 at, U32& sum) { sum += static_cast<U32>(at >= kLongRun && key(at) == key(at - kLongRun)); },
            inLongRuns);
        if (inLongRuns != 0) {
          sortInTeam(team, order, less);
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

/// Takes the rows that have a length in the scratch's `crowdedLengths`, as many at a time as fit its `crowdedIndices`.
template <class Records>
void sortCrowdedRows(const Context& context, const Segments& rows, const ComesBefore<Records>& less,
                     const RowSortScratch& scratch, UnmanagedView<U32> sorted) {
  std::vector<U32> lengths(rows.count);
  context.copyToHost(lengths.data(), viewAs<const U8>(slice(scratch.crowdedLengths, 0, rows.count)));
  const UnmanagedView<U32> startsOnDevice = slice(scratch.crowdedStarts, 0, rows.count + 1);
  std::vector<U32> starts(rows.count + 1);
  for (;;) {
    for (U32 row = 0; row < rows.count; ++row) {
      const U32 taken = starts[row] + lengths[row] <= scratch.mostCrowded ? lengths[row] : 0;
      lengths[row] -= taken;
      starts[row + 1] = starts[row] + taken;
    }
    if (starts.back() == 0) return;
    context.copyToDevice(viewAs<U8>(startsOnDevice), starts.data());
    sortRowsWithKokkosKernels(context, rows, {startsOnDevice, rows.count, starts.back()}, less,
                              viewAs<I64>(scratch.dealt), scratch.crowdedIndices, sorted);
  }
}

}  // namespace tpczip::detail
