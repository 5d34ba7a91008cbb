#pragma once

#include "decompress/places.hpp"

namespace tpczip::detail {

/// Runs the track model. Each row's clusters go to `records` from `rowStarts` on, in no fixed order, tagged with their
/// index in the columns.
void decodeTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& tracks,
                  const AttachedPlaces& attached, const U32* rowStarts, Record* records);

/// Fills the frame's tracks and hit states. Decoding the rows fills `hitCluster`.
void restoreTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const DeviceFrame& frame);

}  // namespace tpczip::detail
