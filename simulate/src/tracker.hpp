#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "block.hpp"
#include "random.hpp"
#include "tpczip/internal/cluster_format.hpp"

namespace tpczip::detail::simulation {

/// What a particle left in one row, as indices of a block's clusters.
struct Mark {
  std::uint32_t cluster;
  std::optional<std::uint32_t> satellite;
  double cosPhi;  ///< Negative on the way inward.
  double qPt;
};

/// Stands in for a tracker: adds tracks, hits and attachment words for one particle's marks, which are in the order of
/// flight. Like a real one it misses some legs, finds some twice, rejects some hits and fails some fits.
void findTracks(std::vector<Mark> marks, Random& random, Block& block);

}  // namespace tpczip::detail::simulation
