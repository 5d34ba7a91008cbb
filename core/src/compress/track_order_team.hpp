#pragma once

#include "execution/segments.hpp"
#include "sort/network_sort.hpp"

namespace tpczip::detail {

/// Most buckets are empty and the others lie side by side, so a team takes several that are far apart.
inline void sortOriginsInTeams(const Context& context, const Segments& buckets, UnmanagedView<I64> keys) {
  constexpr U32 kTeams = 1021;
  forEachTeam(
      context, "tpczip::orderTracks::sort", kTeams, {64}, KOKKOS_LAMBDA(const Team& team) {
        for (auto bucket = static_cast<U32>(team.league_rank()); bucket < buckets.count; bucket += kTeams) {
          const U32 count = buckets.length(bucket);
          if (count > 1) sortInTeam(team, slice(keys, buckets.starts(bucket), count), count, Ascending{});
        }
      });
}

}  // namespace tpczip::detail
