#include "block.hpp"

#include <algorithm>
#include <cmath>

#include "particle.hpp"
#include "readout.hpp"
#include "tracker.hpp"

namespace tpczip::detail::simulation {
namespace {

constexpr double kClustersPerTimeBin = 5000;
constexpr std::uint64_t kClustersPerCollision = 100'000;
constexpr double kVertexSpread = 6;  // In cm.
constexpr double kDriftBins = 512;   // The longest drift, and a margin for the blur.
constexpr double kTimeBinLimit = (1 << 18) - 1;
constexpr double kClusterEfficiency = 0.96;
constexpr double kSatelliteShare = 0.22;

/// The first key of a branch of the frame's generator.
enum Stream : std::uint8_t { blockStream, collisionStream };

struct Collision {
  double time;
  double vertexZ;
};

/// The time bins over which a frame's collisions are spread.
double collisionSpan(const SimulationSettings& settings) {
  if (settings.triggered) return 0;
  const double span = static_cast<double>(settings.clusters) / (kClustersPerTimeBin * settings.occupancy);
  return std::min(span, kTimeBinLimit - kDriftBins);
}

// `place` runs from 0 to 1 over the frame, so that each row comes roughly in time order, as from a cluster finder.
Collision collisionAt(const SimulationSettings& settings, const Random& frameRandom, double place) {
  const std::uint64_t count = 4 + settings.clusters / kClustersPerCollision;
  const double index = std::floor(place * static_cast<double>(count));
  Random random = frameRandom.branch(collisionStream).branch(static_cast<std::uint64_t>(index));
  return {collisionSpan(settings) * (index + random.uniform()) / static_cast<double>(count),
          kVertexSpread * random.normal()};
}

std::uint32_t addCluster(const Cluster& cluster, Block& block) {
  block.clusters.push_back(cluster);
  block.attachment.push_back(0);
  return static_cast<std::uint32_t>(block.clusters.size() - 1);
}

// Stops in the middle of the particle's path when the block has `limit` clusters.
std::vector<Mark> recordCrossings(const std::vector<Crossing>& crossings, double time, double gain, std::size_t limit,
                                  Random& random, Block& block) {
  std::vector<Mark> marks;
  marks.reserve(crossings.size());
  for (const Crossing& crossing : crossings) {
    if (block.clusters.size() == limit) break;
    if (!random.chance(kClusterEfficiency)) continue;
    Mark mark{.cluster = addCluster(measureCrossing(crossing, time, gain, random), block),
              .satellite = std::nullopt,
              .cosPhi = crossing.cosPhi,
              .qPt = crossing.qPt};
    if (block.clusters.size() < limit && random.chance(kSatelliteShare)) {
      mark.satellite = addCluster(measureSatellite(crossing, time, gain, random), block);
    }
    marks.push_back(mark);
  }
  return marks;
}

}  // namespace

std::int32_t lastTimeBin(const SimulationSettings& settings) {
  return static_cast<std::int32_t>(collisionSpan(settings) + kDriftBins);
}

Block simulateBlock(const SimulationSettings& settings, const Random& frameRandom, std::uint64_t index) {
  Random random = frameRandom.branch(blockStream).branch(index);
  const std::uint64_t first = index * kBlockClusters;
  const std::uint64_t count = std::min(kBlockClusters, settings.clusters - first);
  const auto drawPlace = [&] {
    return (static_cast<double>(first) + random.uniform(0, static_cast<double>(count))) /
           static_cast<double>(settings.clusters);
  };
  Block block;
  block.clusters.reserve(count);
  block.attachment.reserve(count);

  const auto nNoise = static_cast<std::uint64_t>(std::rint(settings.noiseShare * static_cast<double>(count)));
  while (block.clusters.size() < nNoise) addCluster(measureNoise(drawPlace() * lastTimeBin(settings), random), block);

  std::vector<Crossing> crossings;
  while (block.clusters.size() < count) {
    const Collision collision = collisionAt(settings, frameRandom, drawPlace());
    followParticle(drawParticle(collision.vertexZ, random), settings.solenoidBz, random, crossings);
    findTracks(recordCrossings(crossings, collision.time, settings.gain, count, random, block), random, block);
  }
  return block;
}

}  // namespace tpczip::detail::simulation
