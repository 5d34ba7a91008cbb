#pragma once

#include <cstdint>
#include <vector>

#include "random.hpp"
#include "tpczip/detail/simulation_settings.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail::simulation {

/// A frame is made of blocks of this many clusters, each from its own generator, so any thread can make any block.
inline constexpr std::uint64_t kBlockClusters = 32768;

struct BlockTrack {
  float qPt;
  bool ok;
  bool looper;
  std::uint32_t nHits;
};

struct BlockHit {
  std::uint32_t cluster;
  std::uint8_t state;
};

/// A part of a frame, in the order of making. The indices in its hits and words count from the block's start.
struct Block {
  std::vector<Cluster> clusters;
  std::vector<std::uint32_t> attachment;
  std::vector<BlockTrack> tracks;
  std::vector<BlockHit> hits;
};

/// The last time bin that a cluster of a frame can have.
std::int32_t lastTimeBin(const SimulationSettings& settings);

Block simulateBlock(const SimulationSettings& settings, const Random& frameRandom, std::uint64_t index);

}  // namespace tpczip::detail::simulation
