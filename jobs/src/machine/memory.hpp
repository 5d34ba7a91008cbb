#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tpczip::jobs {

/// The memory that frames and their buffers may take in this process.
struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::string origin;  ///< What sets it, in words.
};

/// The least of what the job, or else the machine and the cgroup, and in any case ulimit allow.
MemoryLimit findMemoryLimit(std::optional<double> chosenGib, unsigned ranksOnNode, unsigned threads);

/// No more than one rank's share of a GPU that `ranks` use, less a margin.
MemoryLimit withinGpu(MemoryLimit limit, std::uint64_t freeBytes, unsigned ranks);

}  // namespace tpczip::jobs
