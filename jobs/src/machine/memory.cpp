#include "machine/memory.hpp"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "machine/system_files.hpp"

namespace tpczip::jobs {
namespace {

/// HDF5's caches, and the small allocations that no estimate counts.
constexpr std::uint64_t kUncountedBytes = std::uint64_t{32} << 20;
/// What a process takes of a GPU at its first launches: the kernels' code, and local memory for every thread.
constexpr std::uint64_t kGpuMarginBytes = std::uint64_t{2} << 30;

std::uint64_t leftOf(std::uint64_t total, std::uint64_t used) { return total - std::min(total, used); }

std::uint64_t usedByProcess(const char* label) { return numberInFile("/proc/self/status", label).value_or(0) * 1024; }

std::uint64_t stackBytesOfThread() {
  pthread_attr_t attributes;
  std::size_t bytes = 0;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

void lowerTo(MemoryLimit& limit, std::uint64_t bytes, const std::string& origin) {
  if (bytes < limit.bytes) limit = {bytes, origin};
}

std::string sharedBy(unsigned ranks) { return ranks > 1 ? ", shared by " + std::to_string(ranks) + " ranks" : ""; }

void lowerToShareOfNode(MemoryLimit& limit, unsigned ranksOnNode) {
  const std::string shared = sharedBy(ranksOnNode);
  if (const auto kib = numberInFile("/proc/meminfo", "MemAvailable:")) {
    lowerTo(limit, leftOf(*kib * 1024 / ranksOnNode, kUncountedBytes), "the machine's free memory" + shared);
  }
  const std::uint64_t used = usedByProcess("VmRSS:") + kUncountedBytes;
  for (const auto& cgroup : cgroupFolders("memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (const auto bytes = numberInFile(cgroup / file)) {
        lowerTo(limit, leftOf(*bytes / ranksOnNode, used), "the cgroup's limit" + shared);
      }
    }
  }
}

void lowerToUlimit(MemoryLimit& limit, int resource, const char* usage, const char* origin, unsigned threads) {
  rlimit allowed{};
  if (getrlimit(resource, &allowed) != 0 || allowed.rlim_cur == RLIM_INFINITY) return;
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, 1);  // Each further arena would reserve 64 MiB of addresses.
#endif
  // The threads that read, write, hash and report are yet to start, and so are the teams of further queues.
  const std::uint64_t stacks = (2 * std::uint64_t{threads} + 2) * stackBytesOfThread();
  lowerTo(limit, leftOf(allowed.rlim_cur, usedByProcess(usage) + stacks + kUncountedBytes), origin);
}

}  // namespace

MemoryLimit findMemoryLimit(std::optional<double> chosenGib, unsigned ranksOnNode, unsigned threads) {
  MemoryLimit limit{std::numeric_limits<std::uint64_t>::max(), "no limit"};
  if (chosenGib) {
    limit = {static_cast<std::uint64_t>(std::ldexp(*chosenGib, 30)), "execution.memory_limit_gib"};
  } else {
    lowerToShareOfNode(limit, ranksOnNode);
  }
  lowerToUlimit(limit, RLIMIT_AS, "VmSize:", "ulimit -v", threads);
  lowerToUlimit(limit, RLIMIT_DATA, "VmData:", "ulimit -d", threads);
  return limit;
}

MemoryLimit withinGpu(MemoryLimit limit, std::uint64_t freeBytes, unsigned ranks) {
  const std::uint64_t share = freeBytes / ranks;
  lowerTo(limit, share - std::min(kGpuMarginBytes, share / 4), "the GPU's free memory" + sharedBy(ranks));
  return limit;
}

}  // namespace tpczip::jobs
