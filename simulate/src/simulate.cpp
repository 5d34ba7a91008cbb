#include "simulate/simulate.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <utility>
#include <vector>

#include "block.hpp"
#include "tracker.hpp"

// Each block is made twice: once to count, and once to write to its final place. That costs less than keeping it.

namespace tpczip::detail {
namespace simulation {
namespace {

constexpr std::uint64_t kShuffleStream = ~std::uint64_t{0};

/// Where the parts of one block go in the frame. Until `placeRows` and `placeTracks`, it holds their sizes instead.
struct Placement {
  std::vector<std::uint32_t> rowSlot = std::vector<std::uint32_t>(kSectorRows);
  std::vector<std::uint32_t> trackSlot;
  std::vector<std::uint32_t> hitSlot;  ///< For each track.
};

std::uint32_t rowIndexOf(const Cluster& cluster) { return cluster.sector * kRows + cluster.row; }

template <class Function>
void forEachBlock(const char* label, std::size_t count, const Function& function) {
  const Kokkos::DefaultHostExecutionSpace host;
  using Policy = Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for(label, Policy(host, 0, count), function);
  host.fence(label);
}

void countBlock(const Block& block, Placement& placement) {
  for (const Cluster& cluster : block.clusters) ++placement.rowSlot[rowIndexOf(cluster)];
  for (const BlockTrack& track : block.tracks) placement.hitSlot.push_back(track.nHits);
  placement.trackSlot.resize(block.tracks.size());
}

void placeRows(std::vector<Placement>& placements, const HostFrame& frame) {
  std::uint32_t slot = 0;
  for (std::uint32_t row = 0; row < kSectorRows; ++row) {
    const std::uint32_t start = slot;
    for (Placement& placement : placements) slot += std::exchange(placement.rowSlot[row], slot);
    frame.nClusters(row) = slot - start;
  }
}

// Shuffles the tracks, since a tracker gives them in no useful order. Returns the counts of tracks and hits.
FrameShape placeTracks(std::vector<Placement>& placements, Random random) {
  std::vector<std::pair<Placement*, std::size_t>> order;
  for (Placement& placement : placements) {
    for (std::size_t track = 0; track < placement.trackSlot.size(); ++track) {
      order.emplace_back(&placement, track);
      std::swap(order.back(), order[random.below(static_cast<std::uint32_t>(order.size()))]);
    }
  }
  FrameShape shape;
  for (const auto& [placement, track] : order) {
    placement->trackSlot[track] = static_cast<std::uint32_t>(shape.tracks++);
    shape.hits += std::exchange(placement->hitSlot[track], static_cast<std::uint32_t>(shape.hits));
  }
  return shape;
}

// Returns each cluster's index in the frame.
std::vector<std::uint32_t> writeBlockClusters(const Block& block, Placement& placement, const HostFrame& frame) {
  std::vector<std::uint32_t> slots(block.clusters.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Cluster& cluster = block.clusters[i];
    const std::uint32_t slot = slots[i] = placement.rowSlot[rowIndexOf(cluster)]++;
    frame.time(slot) = cluster.time;
    frame.pad(slot) = cluster.pad;
    frame.sigmaTime(slot) = cluster.sigmaTime;
    frame.sigmaPad(slot) = cluster.sigmaPad;
    frame.qMax(slot) = cluster.qMax;
    frame.qTot(slot) = cluster.qTot;
    frame.flags(slot) = cluster.flags;
    const std::uint32_t word = block.attachment[i];
    frame.attachment(slot) = word == 0 ? 0 : (word & ~kWordOwner) | placement.trackSlot[word & kWordOwner];
  }
  return slots;
}

void writeBlock(const Block& block, Placement& placement, const HostFrame& frame) {
  const std::vector<std::uint32_t> clusterSlots = writeBlockClusters(block, placement, frame);
  auto hit = block.hits.begin();
  for (std::size_t i = 0; i < block.tracks.size(); ++i) {
    const BlockTrack& track = block.tracks[i];
    const std::uint32_t slot = placement.trackSlot[i];
    frame.qPt(slot) = track.qPt;
    frame.ok(slot) = track.ok ? 1 : 0;
    frame.looper(slot) = track.looper ? 1 : 0;
    frame.nHits(slot) = track.nHits;
    for (std::uint32_t k = 0; k < track.nHits; ++k, ++hit) {
      frame.hitCluster(placement.hitSlot[i] + k) = clusterSlots[hit->cluster];
      frame.hitState(placement.hitSlot[i] + k) = hit->state;
    }
  }
}

void simulateFrame(const SimulationSettings& settings, const Random& random, HostFrame& frame) {
  std::vector<Placement> placements((settings.clusters + kBlockClusters - 1) / kBlockClusters);
  forEachBlock("tpczip::simulate::count", placements.size(),
               [&](std::size_t i) { countBlock(simulateBlock(settings, random, i), placements[i]); });

  FrameShape shape = placeTracks(placements, random.branch(kShuffleStream));
  shape.clusters = settings.clusters;
  shape.hasAttachment = true;
  frame.allocate(ExecSpace(), shape);
  frame.solenoidBz = settings.solenoidBz;
  frame.maxTimeBin = settings.triggered ? 0 : lastTimeBin(settings);
  placeRows(placements, frame);

  forEachBlock("tpczip::simulate::write", placements.size(),
               [&](std::size_t i) { writeBlock(simulateBlock(settings, random, i), placements[i], frame); });
}

}  // namespace
}  // namespace simulation

void simulate(const SimulationSettings& settings, std::uint64_t frameIndex, HostFrame& frame) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::simulate");
  checkSimulationSettings(settings);
  simulation::simulateFrame(settings, simulation::Random(settings.seed).branch(frameIndex), frame);
}

}  // namespace tpczip::detail
