#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "tpczip/frame.hpp"

namespace tpczip::test {

inline constexpr std::uint32_t kGoodWord = 0x70000000;

/// A frame that a test puts together. Clusters may be added in any order of rows.
struct FrameBuilder {
  struct Track {
    std::vector<std::uint32_t> hits;  ///< In coding order, which is the reverse of a frame's.
    float qPt = 1;
    bool ok = true;
    bool looper = false;
    std::vector<std::uint8_t> states{};  ///< Empty for all 0.
  };

  std::vector<Cluster> clusters;
  std::vector<std::uint32_t> words;  ///< Empty, or one for each cluster.
  std::vector<Track> tracks;
  float solenoidBz = -5.00668F;
  std::int32_t maxTimeBin = 14257;

  /// Returns the cluster's number, for hits.
  std::uint32_t add(const Cluster& cluster);
  void addTrack(const std::vector<Cluster>& hits, float qPt = 1);
  [[nodiscard]] HostFrame build() const;
};

/// An ordinary cluster at that position.
Cluster clusterAt(std::uint32_t sector, std::uint32_t row, std::uint32_t time, std::uint32_t pad);

/// Every field anywhere in its range.
Cluster wildCluster(std::mt19937& random);

/// Wild clusters, with some copies and ties, on tracks that share them and list them twice, with any attachment words.
FrameBuilder wildFrame(std::uint32_t seed, std::uint32_t clusters);

HostFrame simulatedFrame(std::uint64_t seed, std::uint64_t clusters);

}  // namespace tpczip::test
