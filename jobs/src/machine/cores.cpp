#include <sched.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <fstream>
#include <limits>
#include <set>
#include <thread>

#include "machine/system_files.hpp"
#include "tpczip/jobs/machine.hpp"

namespace tpczip::jobs {
namespace {

/// OpenMP narrows the first thread to one place before `main` starts, so only its places tell what was allowed.
Cpus cpusOfOpenMpPlaces() {
  Cpus cpus;
#ifdef _OPENMP
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const std::size_t before = cpus.size();
    cpus.resize(before + omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data() + before);
  }
#endif
  return cpus;
}

Cpus cpusOfThisThread() {
  cpu_set_t mask;
  const bool known = sched_getaffinity(0, sizeof mask, &mask) == 0;
  const int end = known ? CPU_SETSIZE : static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  Cpus cpus;
  for (int cpu = 0; cpu < end; ++cpu) {
    if (!known || CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

std::optional<unsigned> quotaOf(const std::filesystem::path& cgroup) {
  std::uint64_t quota = numberInFile(cgroup / "cpu.cfs_quota_us").value_or(0);
  std::uint64_t period = numberInFile(cgroup / "cpu.cfs_period_us").value_or(0);
  if (quota == 0) std::ifstream(cgroup / "cpu.max") >> quota >> period;
  if (quota == 0 || period == 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

/// Those that this process may use, with the hyperthreads of a core side by side.
Cpus allowedCpus() {
  Cpus cpus = cpusOfOpenMpPlaces();
  if (cpus.empty()) cpus = cpusOfThisThread();
  std::set<std::pair<std::uint64_t, int>> byCore;
  for (const int cpu : cpus) {
    const std::string siblings = "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list";
    byCore.emplace(numberInFile(siblings).value_or(cpu), cpu);
  }
  cpus.clear();
  for (const auto& [core, cpu] : byCore) cpus.push_back(cpu);
  return cpus;
}

/// Part `index` of `count` about equal ones. All of them, if there are too few to give each part `least`.
Cpus partOf(const Cpus& cpus, unsigned index, unsigned count, unsigned least) {
  if (cpus.size() / count < least) return cpus;
  const auto boundary = [&](std::size_t part) { return cpus.begin() + static_cast<long>(cpus.size() * part / count); };
  return {boundary(index), boundary(index + 1)};
}

/// The most threads that OpenMP grants.
unsigned threadLimit() {
#ifdef _OPENMP
  return static_cast<unsigned>(omp_get_thread_limit());
#else
  return std::numeric_limits<unsigned>::max();
#endif
}

/// How many processors' worth of time the cgroup allows, if it has a quota.
std::optional<unsigned> cpuQuota() {
  std::optional<unsigned> least;
  for (const auto& cgroup : cgroupFolders("cpu")) {
    if (const auto quota = quotaOf(cgroup)) least = std::min(*quota, least.value_or(*quota));
  }
  return least;
}

}  // namespace

Placement Placement::ofThisProcess() { return {hostName(), allowedCpus()}; }

NodeShare shareNode(const std::vector<Placement>& ranks, unsigned rank, std::optional<unsigned> chosenThreads) {
  const Placement& own = ranks.at(rank);
  const auto sharing = static_cast<unsigned>(std::ranges::count(ranks, own));
  const auto before = static_cast<unsigned>(std::count(ranks.begin(), ranks.begin() + rank, own));
  NodeShare share{.cpus = partOf(own.cpus, before, sharing, chosenThreads.value_or(1)),
                  .ranksOnNode = static_cast<unsigned>(std::ranges::count(ranks, own.host, &Placement::host)),
                  .rank = rank};
  unsigned fair = own.cpus.size() < sharing ? 1 : static_cast<unsigned>(share.cpus.size());
  if (const auto quota = cpuQuota()) fair = std::clamp(*quota / share.ranksOnNode, 1U, fair);
  share.threads = std::min(chosenThreads.value_or(fair), threadLimit());
  return share;
}

void stayOn(const Cpus& cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  sched_setaffinity(0, sizeof mask, &mask);  // Where it is refused, the system places the threads.
}

void prepareForKernels([[maybe_unused]] const Cpus& cpus, [[maybe_unused]] unsigned threads) {
#ifdef _OPENMP
  // Kokkos waits at its barriers for as many threads as it asked for, and each thread has these settings for itself.
  omp_set_dynamic(0);
  if (omp_get_max_active_levels() == 0) omp_set_max_active_levels(1);
  if (omp_get_num_places() == 0) return;
  // OpenMP would bind every such team to the same places.
#pragma omp parallel num_threads(threads)
  stayOn(cpus);
#endif
}

bool openMpBindsThreads() { return !cpusOfOpenMpPlaces().empty(); }

}  // namespace tpczip::jobs
