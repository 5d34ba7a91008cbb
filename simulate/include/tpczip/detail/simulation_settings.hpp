#pragma once

#include <cstdint>

namespace tpczip::detail {

/// The defaults give frames like those of Pb-Pb collisions at 50 kHz.
struct SimulationSettings {
  std::uint64_t clusters = 1'000'000;  ///< Exactly this many in each frame, from 0 to kMaxClusters.
  std::uint64_t seed = 1;
  float solenoidBz = -5.00668F;  ///< In kilogauss, from -100 to 100.
  bool triggered = false;        ///< All collisions at time 0 and maxTimeBin = 0, whatever `occupancy` is.
  double gain = 1;               ///< Scales the charges of tracks; from 0.01 to 100.
  double noiseShare = 0.05;      ///< The share of clusters that no particle made, from 0 to 1.
  double occupancy = 1;          ///< Collision rate, from 0.001 to 1000; 1 gives 5000 clusters a time bin.
};

/// Throws Error of kind badArgument or limit, which names the setting, unless all are in range.
void checkSimulationSettings(const SimulationSettings& settings);

}  // namespace tpczip::detail
