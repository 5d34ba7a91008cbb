#pragma once

#include <cstdint>
#include <span>

#include "tpczip/internal/recoding.hpp"
#include "tpczip/window.hpp"

// docs/specs/skimming.md says what stays.
namespace tpczip::detail {

struct FrameSkim {
  std::uint32_t firstOrbit;
  std::span<const Window> windows;  ///< At least one, without margins. They rise, and do not overlap.
  std::uint32_t marginBack;         ///< In bunch crossings, as is the next.
  std::uint32_t marginForward;
  float driftSpeed;  ///< In cm/us.
  float timeOffset;  ///< In us.
  float maxEta;
  float maxVertexZ;  ///< In cm.
};

/// Gives the columns of the tracks and unattached clusters that may belong to a collision in a window. They have no
/// digest. It runs the track model, unless `surveyed` is given and has the clusters of these columns. Waits for `exec`.
void skimColumns(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const Recoding* surveyed,
                 const FrameSkim& choice, Workspace& workspace, DeviceCompressedFrame& kept);

}  // namespace tpczip::detail
