#pragma once

#include "decompress/tracks.hpp"

namespace tpczip::detail {

/// Decodes all clusters into `frame`, which is allocated, with each row in canonical order. Returns their digest.
/// If the frame has hits, it fills `hitCluster` too.
U64 decodeRows(const Launcher& launcher, const DeviceCompressedFrame& compressed, const ColumnLayout& layout,
               const AttachedPlaces& attached, const DeviceFrame& frame);

}  // namespace tpczip::detail
