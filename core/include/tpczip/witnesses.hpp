#pragma once

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {

/// `frame` is what `decompress` or `adoptColumns` has made of `compressed`, without filters. Waits for the counts.
Witnesses countWitnesses(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DeviceFrame& frame,
                         Workspace& workspace);

}  // namespace tpczip
