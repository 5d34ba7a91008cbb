#pragma once

#include "ans/lanes.hpp"
#include "support/loops.hpp"

// A stream is cut into lanes of consecutive entries, and 32 lanes make a block, which is coded on its own.
namespace tpczip::detail::ans {

struct Block {
  U32 first;  ///< Its first entry.
  U32 count;
  U32 laneLength;

  template <class Stream>
  KOKKOS_FUNCTION static U32 countIn(const Stream& stream) {
    return divideUp(stream.count(), kLanes * Stream::kLaneLength);
  }

  template <class Stream>
  KOKKOS_FUNCTION static Block of(const Stream& stream, U32 block) {
    constexpr U32 kSize = kLanes * Stream::kLaneLength;
    return {block * kSize, lesser(stream.count() - block * kSize, kSize), Stream::kLaneLength};
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 steps() const { return lesser(count, laneLength); }
  /// The lanes below this have an entry at `step`.
  [[nodiscard]] KOKKOS_FUNCTION U32 lanesAt(U32 step) const { return divideUp(count - step, laneLength); }
  [[nodiscard]] KOKKOS_FUNCTION U32 lanes() const { return lanesAt(0); }
  /// How many of the `width` lanes from `firstLane` on have an entry at `step`.
  [[nodiscard]] KOKKOS_FUNCTION U32 activeLanes(U32 step, U32 firstLane, U32 width) const {
    return lesser(greater(lanesAt(step), firstLane) - firstLane, width);
  }
  [[nodiscard]] KOKKOS_FUNCTION U32 laneBegin(U32 lane) const { return first + lane * laneLength; }
  [[nodiscard]] KOKKOS_FUNCTION U32 laneEnd(U32 lane) const { return lesser(laneBegin(lane + 1), first + count); }
};

/// The `host` shape: one thread codes all lanes of a block in its vectors.
struct SoloCrew {
  static constexpr U32 kWidth = kLanes;
  static constexpr U32 kTileSteps = 64;
  /// The words from a step of a tile to the next. The spare ones spread the steps over the cache sets.
  static constexpr U32 kStepStride = 4 * kLanes + 16;
  static constexpr std::size_t kAlignment = 64;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void across(U32 count, const Body& body) const {
    for (U32 index = 0; index < count; ++index) body(index);
  }
};

/// The `team` shape: a thread to a lane.
struct TeamCrew {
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

/// How many workers or teams code blocks at once, each with memory of its own.
inline U32 blockWorkers(const Launcher& launcher, U32 blocks) {
  constexpr U32 kMostTeamsOnGpu = 1024;
  const U32 onHost = greater(launcher.workers() / static_cast<U32>(launcher.teamSize(1)), 1U);
  return lesser(blocks, launcher.teams() ? (kOnGpu ? kMostTeamsOnGpu : onHost) : launcher.workers());
}

/// Calls job(crew, memory, worker, block) for each block, in the launcher's shape. `memory` is a Job::Memory<Crew>.
template <class Job>
void forEachBlock(const Launcher& launcher, const char* label, U32 blocks, const Job& job) {
  const U32 workers = blockWorkers(launcher, blocks);
  if (launcher.teams()) {
    using Memory = typename Job::template Memory<TeamCrew>;
    forEachTeam(
        launcher, label, workers, {kLanes, sizeof(Memory)}, KOKKOS_LAMBDA(const Team& team) {
          Memory& memory = teamScratch<Memory>(team);
          const auto worker = static_cast<U32>(team.league_rank());
          for (U32 block = worker; block < blocks; block += workers) {
            job(TeamCrew{&team}, memory, worker, block);
            // The next block overwrites memory that slower threads may still be reading.
            team.team_barrier();
          }
        });
  } else {
    auto* const memory = launcher.scratch<typename Job::template Memory<SoloCrew>>(kWorkerScratch, workers);
    forEachTask(
        launcher, label, blocks,
        KOKKOS_LAMBDA(U32 worker, U32 block) { job(SoloCrew{}, memory[worker], worker, block); });
  }
}

}  // namespace tpczip::detail::ans
