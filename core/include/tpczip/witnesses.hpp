#pragma once

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {

/// `frame` is what `decompress` or `adoptColumns` has made of `compressed`, without filters. Waits for the counts.
Witnesses countWitnesses(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DeviceFrame& frame,
                         Workspace& workspace);

/// Whether a frame from O2 is inexact: by its witnesses, or by many lost and clamped clusters that they cannot clear.
bool isInexact(const Witnesses& witnesses, std::uint64_t attached, std::uint64_t lostOrClamped);

}  // namespace tpczip
