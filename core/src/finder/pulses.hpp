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

/// Tells from a sample of each row in turn whether a pulser made most of it: clusters that come in pulses, share their
/// time, or keep to the same few pads in this row and the one before.
class PulserWatch {
 public:
  KOKKOS_FUNCTION bool isPulser(const Lanes<NumberedPoint>& points, U32 count, const TimeProfile& profile) {
    constexpr I32 kSamePad = 3;
    if (count < 3) return false;
    const U32 sampled = lesser(count, kSample);
    const U32 step = count / sampled;
    const Sample padsBefore = pads_;
    Sample times{};
    for (U32 at = 0; at < sampled; ++at) {
      // Uneven steps, since even ones could match a period of the row.
      const Hit hit = points[at * step + (((mixBits(at + count, 0x9E3779B1) >> 24) * step) >> 8)].hit;
      pads_[at] = static_cast<I32>(hit.pad());
      times[at] = static_cast<I32>(hit.time());
    }
    U32 regular = 0;
    for (U32 at = 0; at < sampled; ++at) {
      const bool keepsPad = countNear(pads_, sampled, pads_[at], kSamePad) > 1 &&
                            countNear(padsBefore, sampled_, pads_[at], kSamePad) > 0;
      const bool sharesTime = countNear(times, sampled, times[at], static_cast<I32>(256 / count)) > 1;
      const U32 bucket = (static_cast<U32>(times[at]) >> Candidates::kBucketBits) & profile.mask;
      // The first is rarest by chance.
      regular += keepsPad ? 2 : static_cast<U32>(sharesTime || profile.mayBePulse(bucket));
    }
    sampled_ = sampled;
    return 3 * regular > 2 * sampled;
  }

 private:
  static constexpr U32 kSample = 16;
  using Sample = Kokkos::Array<I32, kSample>;

  KOKKOS_FORCEINLINE_FUNCTION static U32 countNear(const Sample& values, U32 count, I32 value, I32 reach) {
    U32 near = 0;
    TPCZIP_UNROLL(1)
    for (U32 at = 0; at < kSample; ++at)
      near += static_cast<U32>(magnitude(values[at] - value) <= reach) & static_cast<U32>(at < count);
    return near;
  }

  Sample pads_{};
  U32 sampled_ = 0;
};

}  // namespace tpczip::detail::finder
