#include <Kokkos_Core.hpp>
#include <algorithm>
#include <limits>
#include <map>

#include "machine/memory.hpp"
#include "machine/system_files.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/gpu.hpp"
#include "tpczip/internal/testing_switches.hpp"
#include "tpczip/jobs/machine.hpp"

namespace tpczip::jobs {
namespace {

unsigned pretendedGpus() { return static_cast<unsigned>(detail::testingSwitches().gpus); }

std::optional<Gpu> findGpu(unsigned number) {
  if (pretendedGpus() != 0)
    return Gpu{"pretended GPU", std::to_string(number % pretendedGpus()), std::uint64_t{1} << 30};
  const std::optional<detail::Gpu> gpu = detail::gpuInUse();
  return gpu ? std::optional(Gpu{gpu->name, gpu->id, gpu->freeBytes}) : std::nullopt;
}

}  // namespace

std::string backEndName() { return Kokkos::DefaultExecutionSpace::name(); }

unsigned threadsOfKokkos() {
  if (!Kokkos::is_initialized()) throw Error(ErrorKind::badArgument, "Kokkos must be initialised before a job runs");
  return static_cast<unsigned>(Kokkos::DefaultHostExecutionSpace().concurrency());
}

unsigned countGpus() { return pretendedGpus() != 0 ? pretendedGpus() : detail::visibleGpus(); }

RankDevice findDevice(const NodeShare& share, std::optional<double> chosenGib, unsigned gpuNumber) {
  return {hostName(), findGpu(gpuNumber), findMemoryLimit(chosenGib, share.ranksOnNode, share.threads)};
}

std::vector<RankDevice> shareGpus(std::vector<RankDevice> devices) {
  // The last rank to start on a card has seen what the others took of it by starting.
  struct Card {
    unsigned ranks = 0;
    std::uint64_t freeBytes = std::numeric_limits<std::uint64_t>::max();
  };
  std::map<std::pair<std::string, std::string>, Card> cards;
  for (const RankDevice& device : devices) {
    if (!device.gpu) continue;
    Card& card = cards[{device.host, device.gpu->id}];
    card = {card.ranks + 1, std::min(card.freeBytes, device.gpu->freeBytes)};
  }
  for (RankDevice& device : devices) {
    if (!device.gpu) continue;
    const Card& card = cards[{device.host, device.gpu->id}];
    device.memory = withinGpu(device.memory, card.freeBytes, card.ranks);
  }
  return devices;
}

}  // namespace tpczip::jobs
