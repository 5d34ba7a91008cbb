#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

// The track models in plain branches, one step after the other. `clusters` are those of a track whose residuals start
// at `residual`. All but the first lack their pad and time, which they get here.
namespace tpczip::detail::reference {

/// Track model 1.
void locateOnHelix(const HostCompressedFrame& in, std::uint32_t track, std::uint32_t residual,
                   std::vector<Cluster>& clusters);

/// Track models 2 to 4. Drops the clusters from the first step that fails, and gives the number that were clamped.
std::uint64_t locateAsO2(const HostCompressedFrame& in, std::uint32_t track, std::uint32_t residual,
                         std::vector<Cluster>& clusters);

}  // namespace tpczip::detail::reference
