#pragma once

#include "decompress/tracks.hpp"

namespace tpczip::detail {

struct Decoded {
  TrackOutcome tracks;
  U64 digest = 0;
};

/// Decodes all clusters into `frame`, which is allocated, with each row in canonical order. If the frame has hits, it
/// fills `hitCluster` too. It gives up if the track model loses a cluster.
Decoded decodeRows(const Launcher& launcher, const DeviceCompressedFrame& compressed, const ColumnLayout& layout,
                   const AttachedPlaces& attached, const DeviceFrame& frame);

}  // namespace tpczip::detail
