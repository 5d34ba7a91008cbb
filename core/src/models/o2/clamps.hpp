#pragma once

#include "cluster/record.hpp"

// What O2's decoder does to an attached cluster beyond its row's pads or the frame's end.
namespace tpczip::detail::model::o2 {

/// `pads` is the row's number of pads. One that is far beyond them is taken to have wrapped round from below 0.
KOKKOS_FORCEINLINE_FUNCTION U32 clampedPad(U32 pad, U32 pads) {
  return pad < 64 * pads ? pad : pad >= 53567 ? 0 : 64 * pads - 1;
}

/// The first time that is clamped.
inline U32 timeLimitOf(I32 maxTimeBin) {
  return maxTimeBin > 0 ? static_cast<U32>(lesser<I64>(64 * (I64{maxTimeBin} + 1) - 1, kTimeLimit)) : kTimeLimit;
}

KOKKOS_FORCEINLINE_FUNCTION U32 clampedTime(U32 time, U32 limit) {
  return time < limit ? time : time >= 16232447 ? 0 : limit;
}

}  // namespace tpczip::detail::model::o2
