#pragma once

#include "decompress/places.hpp"
#include "model/strays.hpp"

namespace tpczip::detail {

struct TrackOutcome {
  model::StrayCounts strays;
  const U32* keptLengths = nullptr;  ///< If clusters were lost: for each track, those before the step that failed.
};

/// Runs the track model. Each row's clusters go to `records` from `rowStarts` on, in no fixed order, tagged with their
/// index among the kept ones. If any is lost, the records are void.
TrackOutcome decodeTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& tracks,
                          const AttachedPlaces& attached, const U32* rowStarts, Record* records);

/// Fills the frame's tracks and hit states. Decoding the rows fills `hitCluster`.
void restoreTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& kept,
                   const DeviceFrame& frame);

}  // namespace tpczip::detail
