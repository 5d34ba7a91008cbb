#pragma once

#include "finder/candidates.hpp"

// A pulser's clusters line up from row to row, but cost almost nothing unattached. The finder must leave them alone.
namespace tpczip::detail::finder {

/// How many of a row's clusters each bucket of time holds.
struct TimeProfile {
  UnmanagedView<const U32> sizes;
  U32 mask;

  /// Whether a bucket has `least` clusters more than thrice those at `distance` on either side.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool towers(U32 bucket, U32 least, U32 distance) const {
    return sizes(bucket) >= least + 3 * greater(sizes((bucket - distance) & mask), sizes((bucket + distance) & mask));
  }

  /// Tracks hardly ever give such a tower.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool isPulse(U32 bucket) const { return towers(bucket, 8, 2); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool mayBePulse(U32 bucket) const {
    return towers(bucket, 3, 2) || towers(bucket, 3, 5);
  }
};

/// Whether most of a row comes in pulses, or keeps coming back to the same few pads or times. It takes a sample.
KOKKOS_INLINE_FUNCTION bool isRegular(const Lanes<Point>& points, U32 count, const TimeProfile& profile) {
  constexpr U32 kSample = 16;
  constexpr I32 kSamePad = 3;
  const U32 sampled = lesser(count, kSample);
  if (sampled < 3) return false;
  const auto sameTime = static_cast<I32>(256 / count);
  const U32 step = count / sampled;
  I32 pads[kSample] = {};
  I32 times[kSample] = {};
  for (U32 at = 0; at < sampled; ++at) {
    pads[at] = static_cast<I32>(points[at * step].hit.pad());
    times[at] = static_cast<I32>(points[at * step].hit.time());
  }
  U32 recurs[kSample] = {};
  for (U32 other = 0; other < sampled; ++other) {
    TPCZIP_UNROLL(1)
    for (U32 at = 0; at < kSample; ++at) {
      const I32 beyond =
          lesser(magnitude(pads[at] - pads[other]) - kSamePad, magnitude(times[at] - times[other]) - sameTime);
      recurs[at] |= static_cast<U32>(beyond <= 0) & static_cast<U32>(at != other);
    }
  }
  U32 repeats = 0;
  for (U32 at = 0; at < sampled; ++at)
    repeats +=
        recurs[at] |
        static_cast<U32>(profile.mayBePulse((static_cast<U32>(times[at]) >> Candidates::kBucketBits) & profile.mask));
  return 3 * repeats > 2 * sampled;
}

}  // namespace tpczip::detail::finder
