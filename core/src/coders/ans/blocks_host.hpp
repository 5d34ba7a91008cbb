#pragma once

#include "coders/ans/lanes.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail::ans {

inline constexpr std::size_t kBlockWorkerBytes = 48 << 10;

/// One thread codes all lanes of a block in its vectors.
struct HostShape {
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

template <class Job>
void forEachBlockOnHost(const Context& context, const char* label, U32 blocks, UnmanagedView<U8> workerMemory,
                        const Job& job) {
  using Memory = typename Job::template Memory<HostShape>;
  static_assert(sizeof(Memory) <= kBlockWorkerBytes);
  const auto memory = viewAs<Memory>(workerMemory);
  forEachTask(
      context, label, blocks,
      KOKKOS_LAMBDA(U32 worker, U32 block) { job(HostShape{}, memory(worker), worker, block); });
}

}  // namespace tpczip::detail::ans
