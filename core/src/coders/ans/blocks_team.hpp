#pragma once

#include "coders/ans/lanes.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail::ans {

/// A thread to a lane.
struct TeamShape {
  static constexpr U32 kWidth = 1;
  static constexpr U32 kTileSteps = 16;
  /// The spare words spread the steps over the memory banks.
  static constexpr U32 kStepStride = 4 * kLanes + 2;
  static constexpr std::size_t kAlignment = 8;

  const Team* team;

  /// Waits for the whole team afterwards.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void across(U32 count, const Body& body) const {
    acrossTeam(*team, count, body);
    team->team_barrier();
  }
};

template <class Job>
void forEachBlockInTeams(const Context& context, const char* label, U32 blocks, U32 teams, const Job& job) {
  using Memory = typename Job::template Memory<TeamShape>;
  forEachTeam(
      context, label, teams, {kLanes, sizeof(Memory)}, KOKKOS_LAMBDA(const Team& team) {
        Memory& memory = teamScratch<Memory>(team);
        const auto worker = static_cast<U32>(team.league_rank());
        for (U32 block = worker; block < blocks; block += teams) {
          job(TeamShape{&team}, memory, worker, block);
          // The next block overwrites memory that slower threads may still be reading.
          team.team_barrier();
        }
      });
}

}  // namespace tpczip::detail::ans
