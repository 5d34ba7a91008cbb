#include "batch/overlap.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>

namespace tpczip::jobs {
namespace {

/// The coder has a team for each 32,768 clusters, and a large card runs about 3,000 of them at once. A slot takes
/// about 40 bytes a cluster.
constexpr std::uint64_t kSlotBytesThatFillGpu = std::uint64_t{32'768} * 3'000 * 40;
/// The driver has eight connections to a card by default, so more instances would wait for each other.
constexpr std::uint64_t kMostCodedAtOnce = 8;

}  // namespace

Overlap overlapFor(const config::Job& job, const MemoryNeed& need, std::uint64_t memoryBytes, bool onGpu) {
  if (!job.execution.overlap) return {};
  // `tune` gathers its results as it codes, and Kokkos' tools expect all regions on one thread.
  const bool codesSeveral = onGpu && job.task != config::Task::tune && !Kokkos::Tools::profileLibraryLoaded();
  std::uint64_t coded =
      std::clamp<std::uint64_t>(kSlotBytesThatFillGpu / (need.slot + 1), 1, codesSeveral ? kMostCodedAtOnce : 1);
  // On a CPU one frame is written and then read again. On a GPU one is copied in while another is copied out.
  std::uint64_t waiting = onGpu ? 2 : 1;
  while (coded + waiting > 1 && coded * need.total + waiting * need.slot > memoryBytes) coded > 1 ? --coded : --waiting;
  return {coded, coded + waiting};
}

}  // namespace tpczip::jobs
