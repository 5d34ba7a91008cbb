#pragma once

#include <optional>
#include <vector>

namespace tpczip::jobs {

/// The system's numbers of some logical processors.
using Cpus = std::vector<int>;

/// Those that this process may use, with the hyperthreads of a core side by side.
Cpus allowedCpus();

/// Part `index` of `count` about equal ones. All of them, if there are too few to give each part `least`.
Cpus partOf(const Cpus& cpus, unsigned index, unsigned count, unsigned least);

/// Keeps the calling thread, and those that it starts from now on, on `cpus`.
void stayOn(const Cpus& cpus);

/// Whether the user has told OpenMP where its threads go.
bool openMpBindsThreads();

/// The thread count that the environment asks for.
std::optional<unsigned> threadsInEnvironment();

/// The most threads that OpenMP grants.
unsigned threadLimit();
/// How many processors' worth of time the cgroup allows, if it has a quota.
std::optional<unsigned> cpuQuota();

}  // namespace tpczip::jobs
