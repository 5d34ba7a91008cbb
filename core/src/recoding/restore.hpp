#pragma once

#include <vector>

#include "execution/context.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

// The steps from the stored tracks of a recoded frame to O2's. `header` has the counts of O2's tracks and their
// clusters.
namespace tpczip::detail::recoding {

/// Moves each of O2's tracks to the index that `order` gives it. Found tracks stay at the end.
void reorderTracks(const Context& context, const FrameHeader& header, const std::vector<U32>& order,
                   const DeviceCompressedFrame& own);

/// Found tracks only save bytes here: the frame's tracks are O2's.
void dropFoundTracks(const FrameHeader& header, DeviceFrame& frame);

}  // namespace tpczip::detail::recoding
