#pragma once

#include "compress/attach.hpp"

namespace tpczip::detail {

/// Runs the track model over the attached records, and fills the columns of the tracks and of their clusters. If a
/// step fails, the columns are void, and it gives the length to which each track must be cut; otherwise null.
const U32* encodeTracks(const Launcher& launcher, const Input& input, const StoredTracks& tracks,
                        const Record* attached, const DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail
