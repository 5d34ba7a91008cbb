#pragma once

#include <cstddef>
#include <cstdint>

#include "tasks/memory_need.hpp"
#include "tpczip/config/job.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip::jobs {

/// What a worker has to work with.
struct Capacity {
  std::uint64_t memoryBytes = 0;
  unsigned threads = 1;
  bool onGpu = false;
};

/// How many frames a worker has in hand.
struct Overlap {
  std::size_t coded = 1;          ///< At once, each by a queue with a workspace of its own.
  std::size_t slots = 1;          ///< Those, and the ones that are being read, copied or written.
  bool packsWithKernels = false;  ///< As in a Slot.
};

/// The most that is of use for so many frames of this need.
Overlap overlapFor(const config::Job& job, const MemoryNeed& need, std::uint64_t frames, const Capacity& capacity);

/// For one of several queues on a CPU. Its kernels run beside those of other instances.
ExecSpace instanceWithThreads(unsigned threads);

}  // namespace tpczip::jobs
