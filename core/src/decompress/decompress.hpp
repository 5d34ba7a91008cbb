#pragma once

#include "models/models.hpp"

namespace tpczip::detail {

/// Empty for columns that the caller has laid out, and for a frame that gets no index.
UnmanagedView<U32> roomForReach(const DeviceCompressedFrame& compressed);

/// Gives the header with the digest and the counts that the clusters have. For a whole frame, `reach` needs no
/// `trackStarts`.
FrameHeader decodeFrame(const Context& context, const DeviceCompressedFrame& compressed, bool withTracks,
                        model::ReachTable reach, DeviceFrame& frame);

}  // namespace tpczip::detail
