#pragma once

#include "tpczip/frame.hpp"
#include "tpczip/settings.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip::detail {

/// Throws for a sector that does not exist, and for a filter together with `withTracks`.
void checkSettings(const DecompressionSettings& settings);

/// Drops the clusters that the filters cut, and keeps the order of the rest. The frame must have no tracks.
void applyFilters(const ExecSpace& exec, const Filters& filters, Workspace& workspace, DeviceFrame& frame);

}  // namespace tpczip::detail
