#pragma once

#include <cstddef>

#include "tasks/memory_need.hpp"
#include "tpczip/config/job.hpp"

namespace tpczip::jobs {

/// How many frames a worker has in hand.
struct Overlap {
  std::size_t coded = 1;  ///< At once, each by a queue with a workspace of its own.
  std::size_t slots = 1;  ///< Those, and the ones that are being read, copied or written.
};

/// The most that is of use for frames of this need, within `memoryBytes`.
Overlap overlapFor(const config::Job& job, const MemoryNeed& need, std::uint64_t memoryBytes, bool onGpu);

}  // namespace tpczip::jobs
