#pragma once

#include "execution/loops.hpp"
#include "finder/sweep.hpp"

namespace tpczip::detail::finder {

/// The crew of a team, with a thread to a follower or candidate.
struct InTeam {
  const Team* team;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(U32 count, const Body& body) const {
    if (count == 0) return;
    acrossTeam(*team, count, body);
    team->team_barrier();
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void eachScalar(U32 count, const Body& body) const {
    each(count, body);
  }

  template <class Test>
  [[nodiscard]] KOKKOS_FUNCTION U32 select(U32 count, const UnmanagedView<U32>& chosen, const Test& test) const {
    if (count == 0) return 0;
    U32 total = 0;
    Kokkos::parallel_scan(
        Kokkos::TeamThreadRange(*team, count),
        [&](U32 at, U32& rank, bool isFinal) {
          if (!test(at)) return;
          if (isFinal) chosen(rank) = at;
          ++rank;
        },
        total);
    team->team_barrier();
    return total;
  }

  KOKKOS_FUNCTION void addUp(U32 count, const UnmanagedView<U32>& values) const {
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(*team, count), [&](U32 at, U32& sum, bool isFinal) {
      sum += values(at);
      if (isFinal) values(at) = sum;
    });
    team->team_barrier();
  }

  template <class WindowOf, class Term>
  KOKKOS_FORCEINLINE_FUNCTION void largestInWindows(U32 count, const UnmanagedView<U32>& results,
                                                    const UnmanagedView<U32>& /*spare*/, const WindowOf& windowOf,
                                                    const Term& term) const {
    each(count, [&](U32 at) {
      const Window window = windowOf(at);
      I32 most = 0;
      for (U32 candidate = window.begin; candidate < window.end; ++candidate) most = greater(most, term(at, candidate));
      results(at) = static_cast<U32>(most);
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION static U32 fetchAdd(U32& word, U32 step) { return Kokkos::atomic_fetch_add(&word, step); }
  KOKKOS_FORCEINLINE_FUNCTION static void raise(U64& word, U64 value) { Kokkos::atomic_max(&word, value); }
};

inline void sweepInTeams(const Context& context, const Sweeping& job) {
  forEachTeam(
      context, "tpczip::findTracks::sweep", kSectors, {256}, KOKKOS_LAMBDA(const Team& team) {
        SectorSweep<InTeam>({&team}, job, static_cast<U32>(team.league_rank())).run();
      });
}

}  // namespace tpczip::detail::finder
