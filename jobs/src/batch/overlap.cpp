#include "batch/overlap.hpp"

#include <sys/resource.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <type_traits>

#include "tpczip/internal/testing_switches.hpp"

namespace tpczip::jobs {
namespace {

constexpr std::uint64_t kSlotBytesOfCluster = 40;
/// The coder has a team for each 32,768 clusters, and a large card runs about 3,000 of them at once.
constexpr std::uint64_t kSlotBytesThatFillGpu = std::uint64_t{32'768} * 3'000 * kSlotBytesOfCluster;
/// The driver has eight connections to a card by default, so more instances would wait for each other.
constexpr std::uint64_t kMostCodedAtOnce = 8;
/// On a CPU, the part of a frame's work that cannot be shared takes about as long as so many clusters do.
constexpr double kSerialClusters = 120'000;
constexpr double kLargestSerialShare = 0.5;
constexpr std::uint64_t kLeastLargeClusters = 500'000;
/// More frames at once take more memory, so they must be this much faster.
constexpr double kLeastGain = 1.05;
constexpr std::uint64_t kMostCodedOnCpu = 128;

#ifdef KOKKOS_ENABLE_OPENMP
constexpr bool kDividesThreads = std::is_same_v<ExecSpace, Kokkos::OpenMP>;
#else
constexpr bool kDividesThreads = false;
#endif

/// Kokkos' `partition_space` divides a pool only where OpenMP may nest.
template <class Space>
Space newPool([[maybe_unused]] unsigned threads) {
  if constexpr (kDividesThreads) {
    return Space(static_cast<int>(threads));
  } else {
    return Space();
  }
}

/// `tune` gathers its results as it codes, `simulate` takes all threads, and Kokkos' tools expect all regions on one.
bool mayCodeSeveral(const config::Job& job) {
  return job.task != config::Task::tune && job.task != config::Task::simulate && !Kokkos::Tools::profileLibraryLoaded();
}

/// Takes frames away, first those that are coded, until the rest fit.
Overlap fitted(std::uint64_t coded, std::uint64_t waiting, const MemoryNeed& need, std::uint64_t memoryBytes) {
  while (coded + waiting > 1 && coded * need.total + waiting * need.slot > memoryBytes) coded > 1 ? --coded : --waiting;
  return {coded, coded + waiting};
}

/// The fewest queues, of at most `most`, that are about as fast as any by Amdahl's law.
std::uint64_t bestQueues(std::uint64_t most, const MemoryNeed& need, std::uint64_t frames, unsigned threads) {
  const std::uint64_t clusters = need.clusters != 0 ? need.clusters : need.slot / kSlotBytesOfCluster + 1;
  const double serial = std::min(kSerialClusters / static_cast<double>(clusters), kLargestSerialShare);
  const auto timeWith = [&](std::uint64_t queues) {
    const std::uint64_t rounds = (frames + queues - 1) / queues;
    const std::uint64_t threadsOfQueue = threads / queues;
    return static_cast<double>(rounds) * (serial + (1 - serial) / static_cast<double>(threadsOfQueue));
  };
  double least = timeWith(1);
  for (std::uint64_t queues = 2; queues <= most; ++queues) least = std::min(least, timeWith(queues));
  std::uint64_t queues = 1;
  while (timeWith(queues) > kLeastGain * least) ++queues;
  return queues;
}

/// Each of a queue's two frames may be from another file, whose input and output are then open, some of them twice.
std::uint64_t queuesWithDescriptors() {
  constexpr rlim_t kOfQueue = 12;
  constexpr rlim_t kOfProcess = 32;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return (std::max(limit.rlim_cur, kOfProcess + kOfQueue) - kOfProcess) / kOfQueue;
}

Overlap overlapOnCpu(const config::Job& job, const MemoryNeed& need, std::uint64_t frames, const Capacity& capacity) {
  // Each queue has a second frame, which is read or written. A frame's stored bytes are no more than its slot.
  const std::uint64_t fitting = capacity.memoryBytes / (need.total + 3 * need.slot + 1);
  if (fitting == 0) return fitted(1, 1, need, capacity.memoryBytes);
  const auto leastThreads = static_cast<unsigned>(std::max(detail::testingSwitches().teamSize, 1));
  const auto most =
      std::min<std::uint64_t>({fitting, capacity.threads / leastThreads, queuesWithDescriptors(), kMostCodedOnCpu});
  const std::uint64_t coded =
      kDividesThreads && mayCodeSeveral(job) ? bestQueues(most, need, frames, capacity.threads) : 1;
  // Holding a large frame's stored bytes costs fresh pages, which pays only if other work can go on meanwhile.
  const bool packsWithKernels = (frames > 1 && capacity.threads > 1) || need.clusters < kLeastLargeClusters;
  return {coded, 2 * coded, packsWithKernels};
}

}  // namespace

Overlap overlapFor(const config::Job& job, const MemoryNeed& need, std::uint64_t frames, const Capacity& capacity) {
  if (!job.execution.overlap) return {};
  if (!capacity.onGpu) return overlapOnCpu(job, need, frames, capacity);
  const std::uint64_t most = mayCodeSeveral(job) ? kMostCodedAtOnce : 1;
  // One frame is copied in while another is copied out.
  return fitted(std::clamp<std::uint64_t>(kSlotBytesThatFillGpu / (need.slot + 1), 1, most), 2, need,
                capacity.memoryBytes);
}

ExecSpace instanceWithThreads(unsigned threads) { return newPool<ExecSpace>(threads); }

}  // namespace tpczip::jobs
