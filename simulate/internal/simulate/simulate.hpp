#pragma once

#include <cstdint>

#include "tpczip/detail/simulation_settings.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// Bounds the peak memory of `simulate`, the frame included, for all but small frames.
inline constexpr std::uint64_t kSimulationBytesPerCluster = 24;

/// Fills `frame` with simulated clusters, tracks and attachment words, on all host threads. The values depend on
/// `settings` and `frameIndex` alone. Throws as `checkSimulationSettings` does.
void simulate(const SimulationSettings& settings, std::uint64_t frameIndex, HostFrame& frame);

}  // namespace tpczip::detail
