#pragma once

#include "frame/device_checks.hpp"
#include "frame/pointers.hpp"

namespace tpczip::detail {

/// Where the attached clusters belong, which is known before the track model runs.
struct AttachedPlaces {
  Segments kept;      ///< The leading clusters of each track, which alone are placed.
  const U16* places;  ///< One for each attached cluster.
  Segments rows;      ///< Of the attached clusters alone.
  /// In the `host` shape, for each chunk of tracks and each row: how many the chunks before it have there.
  /// In the `team` shape, zero for each row.
  U32* cursors;
};

/// Throws for a row, a sector or a qPtA that is out of range.
void checkPlaces(const Launcher& launcher, const DeviceCompressedFrame& compressed);

/// Follows the steps in row and sector.
AttachedPlaces placeAttached(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& tracks,
                             const Segments& kept);

}  // namespace tpczip::detail
