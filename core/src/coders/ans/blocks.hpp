#pragma once

#include "coders/ans/blocks_host.hpp"
#include "coders/ans/blocks_team.hpp"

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

/// How many workers or teams code blocks at once, each with memory of its own.
inline U32 blockWorkers(const Resources& resources, U32 blocks) {
  constexpr U32 kMostTeamsOnGpu = 1024;
  const U32 teams = kOnGpu ? kMostTeamsOnGpu : greater(resources.workers / static_cast<U32>(teamSizeFor(1)), 1U);
  return lesser(blocks, resources.kernels == Kernels::team ? teams : resources.workers);
}

/// Calls job(shape, memory, worker, block) for each block, in the context's shape. `memory` is a Job::Memory<Shape>.
template <class Job>
void forEachBlock(const Context& context, const char* label, U32 blocks, UnmanagedView<U8> workerMemory,
                  const Job& job) {
  if (context.kernels() == Kernels::host) return forEachBlockOnHost(context, label, blocks, workerMemory, job);
  forEachBlockInTeams(context, label, blocks, blockWorkers({context.kernels(), context.workers()}, blocks), job);
}

}  // namespace tpczip::detail::ans
