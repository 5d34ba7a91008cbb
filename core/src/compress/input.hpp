#pragma once

#include "execution/segments.hpp"
#include "frame/field_views.hpp"

namespace tpczip::detail {

/// A frame whose counts, times and hits have been checked, as kernels capture it.
struct Input {
  FieldViews fields;
  Segments rows;
  UnmanagedView<const U32> attachment;  ///< Empty if the frame has none.

  Segments hits;  ///< One segment for each track.
  UnmanagedView<const float> qPt;
  UnmanagedView<const U8> ok;
  UnmanagedView<const U8> looper;
  UnmanagedView<const U32> hitCluster;
  UnmanagedView<const U8> hitState;

  [[nodiscard]] KOKKOS_FUNCTION U32 clusterCount() const { return static_cast<U32>(rows.total); }
  [[nodiscard]] KOKKOS_FUNCTION U32 trackCount() const { return hits.count; }
  [[nodiscard]] KOKKOS_FUNCTION bool fitUsed(U32 hit) const { return (hitState(hit) & 0x60) == 0; }
};

/// By its bits, since -ffast-math assumes that there is no NaN.
KOKKOS_FORCEINLINE_FUNCTION bool isNan(float value) { return (Kokkos::bit_cast<U32>(value) & 0x7FFFFFFF) > 0x7F800000; }

}  // namespace tpczip::detail
