#pragma once

#include "execution/loops.hpp"
#include "sort/order.hpp"

namespace tpczip::detail {

/// A team sorts `values` in place, by a bitonic network, and waits for all its threads. Every comparison puts the
/// lesser value first, so values past the end count as infinite and any length will do.
template <class View, class Less>
KOKKOS_FUNCTION void sortInTeam(const Team& team, const View& values, U32 count, const Less& less) {
  if (!kOnGpu && team.team_size() == 1) return sortAlone(values.data(), count, less);
  for (U32 half = 1; half < count; half *= 2) {
    for (U32 distance = half; distance != 0; distance /= 2) {
      acrossTeam(team, count, [&](U32 low) {
        const U32 high = low ^ (distance == half ? 2 * half - 1 : distance);
        if (low < high && high < count && less(values(high), values(low)))
          Kokkos::kokkos_swap(values(low), values(high));
      });
      team.team_barrier();
    }
  }
}

}  // namespace tpczip::detail
