#pragma once

#include "cluster/geometry.hpp"
#include "support/launcher.hpp"

namespace tpczip::detail {

/// The number of pads in each of a sector's rows.
inline const I32* padCountsOnDevice(const Launcher& launcher) {
  I32* const counts = launcher.scratch<I32>("padCounts", kRows);
  launcher.copyToDevice(counts, geometry::kPadCount.data(), sizeof(geometry::kPadCount));
  return counts;
}

}  // namespace tpczip::detail
