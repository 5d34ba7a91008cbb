#pragma once

#include "compress/attach.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

/// A team to a track. Where that lists a cluster twice, the later hit wins it.
struct AttachingTeam : Attaching {
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto stored = static_cast<U32>(team.league_rank());
    if (stored >= order.count()) return;
    const U32 track = order.tracks(stored);
    const U32 firstHit = input.hits.starts(track);
    const U32 hits = input.hits.length(track);
    const U32 room = slots.length(stored);
    acrossTeam(team, hits, [&](U32 at) {
      U32* const word = &statuses(input.hitCluster(firstHit + at));
      const U32 seen = Kokkos::atomic_load(word);
      const bool owned = seen == track || seen - (status::kContested + firstHit) < hits;
      if (owned && input.fitUsed(firstHit + at)) Kokkos::atomic_max(word, status::kContested + firstHit + at);
    });
    team.team_barrier();
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, hits), [&](U32 fromLast, U32& count, bool isFinal) {
      const U32 hit = firstHit + hits - 1 - fromLast;
      U32* const word = &statuses(input.hitCluster(hit));
      if (Kokkos::atomic_load(word) == status::kContested + hit) {
        if (isFinal)
          Kokkos::atomic_store(word, count < room ? status::kAttached + slots.starts(stored) + count : track);
        ++count;
      }
      if (isFinal && fromLast == hits - 1) taken(stored) = lesser(count, room);
    });
  }
};

inline void attachInTeams(const Context& context, const Attaching& job) {
  forEachTeam(context, "tpczip::attach::take", job.input.trackCount(), {64}, AttachingTeam{job});
}

}  // namespace tpczip::detail
