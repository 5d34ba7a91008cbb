#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/frame.hpp"
#include "tpczip/settings.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip::detail {

/// Throws for a sector that does not exist, and for a cut on charge together with `withTracks`.
void checkSettings(const DecompressionSettings& settings);

/// Drops the clusters that the filters cut, and keeps the order of the rest. A decoded frame's track that keeps
/// a cluster keeps all, and the other tracks go.
/// If there is a filter, `kept` gets a mark for each cluster that the frame had, which is 0 if it was dropped, and
/// `tracks` the former index of each track that stays.
void applyFilters(const ExecSpace& exec, const Filters& filters, Workspace& workspace, DeviceFrame& frame,
                  std::vector<std::uint8_t>* kept = nullptr, std::vector<std::uint32_t>* tracks = nullptr);

}  // namespace tpczip::detail
