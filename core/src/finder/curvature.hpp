#pragma once

#include "finder/point.hpp"

// Estimates of a chain's curvature, in the track model's unit and in its sector's frame.
namespace tpczip::detail::finder {

/// In 1/128 cm.
struct Spot {
  I32 x, y;
};

KOKKOS_INLINE_FUNCTION I64 distanceBetween(Spot a, Spot b) {
  const I64 dx = magnitude(a.x - b.x);
  const I64 dy = magnitude(a.y - b.y);
  // Two of Newton's steps from a guess that is at most 12% off.
  I64 root = greater(dx, dy) + lesser(dx, dy) / 2 + 1;
  for (int step = 0; step < 2; ++step) root = (root + (dx * dx + dy * dy) / root) / 2 + 1;
  return root;
}

/// Of the circle through three spots.
KOKKOS_INLINE_FUNCTION std::int16_t curvatureThrough(Spot a, Spot b, Spot c) {
  const I64 cross = I64{b.x - a.x} * (c.y - b.y) - I64{b.y - a.y} * (c.x - b.x);
  const I64 sides = distanceBetween(a, b) * distanceBetween(b, c) * distanceBetween(a, c);
  return static_cast<std::int16_t>(clamped<I64>(cross * (I64{1} << 28) / sides, -32767, 32767));
}

/// The `qPtA` with which the model starts at this curvature. Without a field it only sets the model's gain.
KOKKOS_INLINE_FUNCTION U32 qPtOf(I32 curvature, I32 field, U32 sector) {
  if (field == 0) return 127;
  const I32 bend = sector < model::kSectorsPerSide ? curvature : -curvature;
  const I32 doubled = static_cast<I32>(I64{bend} * 131072 / (I64{-field} * 3244));
  return static_cast<U32>(127 + helix::limit((doubled + 1) >> 1, 127));
}

}  // namespace tpczip::detail::finder
