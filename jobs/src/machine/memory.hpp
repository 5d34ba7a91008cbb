#pragma once

#include <cstdint>
#include <optional>

#include "tpczip/jobs/machine.hpp"

namespace tpczip::jobs {

/// The least of what the job, or else the machine and the cgroup, and in any case ulimit allow.
MemoryLimit findMemoryLimit(std::optional<double> chosenGib, unsigned ranksOnNode, unsigned threads);

/// No more than one rank's share of a GPU that `ranks` use, less a margin.
MemoryLimit withinGpu(MemoryLimit limit, std::uint64_t freeBytes, unsigned ranks);

}  // namespace tpczip::jobs
