#pragma once

#include "finder/point.hpp"

// What a cluster saves by being attached. It estimates what any good entropy coder spends, so that the columns do not
// depend on the encoding.
namespace tpczip::detail::finder {

/// How far a chain's next cluster is expected from the prediction, in pad or in time: a Gaussian core with straight
/// flanks.
struct Spread {
  static constexpr I32 kSplitCost = 6;
  static constexpr I32 kCore = 84;  ///< In the unit of `inverse`.
  static constexpr I32 kCurve = 38;
  static constexpr I32 kPeak = 37;
  static constexpr I32 kWiderPerGap = 4;

  I32 mean;     ///< Of the residual's magnitude, in 1/64 pad or time bin.
  I32 inverse;  ///< kCurve / mean, in 2^-12.
  I32 bits;

  /// For a chain with this running `error`, after `gap` rows without a cluster.
  KOKKOS_FORCEINLINE_FUNCTION static Spread of(I32 error, const helix::State& state, I32 gap) {
    const I32 mean = lesser((error * (256 + ((gap * state.gain * kWiderPerGap) >> 8))) >> 12, 1024);
    const I32 bits = bitsOf(mean);
    // A parabola stands in for the division, which has no vector instruction.
    const I32 fraction = bits & 15;
    return {mean, (kCurve * (4096 - fraction * (208 - 5 * fraction))) >> (bits >> 4), bits + kPeak};
  }

  /// Takes out that the residuals of split clusters are a third larger.
  KOKKOS_FORCEINLINE_FUNCTION static I32 evened(I32 value, Hit hit) {
    return value - ((value >> 2) & -static_cast<I32>(hit.has(Hit::kSplit)));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 costOf(I32 residual, Hit hit) const {
    const I32 distance = (lesser(magnitude(residual), 4095) * evened(inverse, hit)) >> 12;
    const I32 core = lesser(distance, kCore);
    return bits + (kSplitCost & -static_cast<I32>(hit.has(Hit::kSplit))) + ((core * (2 * distance - core)) >> 8);
  }
};

/// Running means along a chain, in sixteenths.
struct Habits {
  static constexpr I32 kAlike = 16;
  static constexpr I32 kPerLessCharge = 24;
  static constexpr I32 kPerMoreCharge = 8;
  static constexpr I32 kPerPadWidth = 32;
  static constexpr I32 kPerTimeWidth = 32;
  static constexpr I32 kMostUnlike = 134;
  static constexpr I32 kLeastError = 180;

  I32 padError, timeError;
  I32 charge, sigmaPad, sigmaTime;
  I32 length;

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    visit(a.padError, b.padError), visit(a.timeError, b.timeError), visit(a.charge, b.charge);
    visit(a.sigmaPad, b.sigmaPad), visit(a.sigmaTime, b.sigmaTime), visit(a.length, b.length);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Habits of(const Point& first, I32 padError, I32 timeError) {
    return {16 * padError, 16 * timeError, 16 * first.charge(), 16 * first.sigmaPad(), 16 * first.sigmaTime(), 1};
  }

  /// What the chain saves on a cluster's charge and widths.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 likenessOf(const Point& point) const {
    const I32 more = 16 * point.charge() - charge;
    const I32 unlike = greater(more * kPerMoreCharge, -more * kPerLessCharge) +
                       magnitude(16 * point.sigmaPad() - sigmaPad) * kPerPadWidth +
                       magnitude(16 * point.sigmaTime() - sigmaTime) * kPerTimeWidth;
    return (kAlike - lesser(unlike >> 8, kMostUnlike)) >> (length < 3 ? 1 : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void takeIn(const Point& point, Residuals residuals) {
    const I32 rate = lesser((length >> 1) + 1, 3);
    charge += (16 * point.charge() - charge) >> rate;
    sigmaPad += (16 * point.sigmaPad() - sigmaPad) >> rate;
    sigmaTime += (16 * point.sigmaTime() - sigmaTime) >> rate;
    padError = followedError(padError, Spread::evened(magnitude(residuals.pad), point.hit));
    timeError = followedError(timeError, Spread::evened(magnitude(residuals.time), point.hit));
    ++length;
  }

  /// Residuals shrink over a chain's first clusters, as its direction becomes known.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 followedError(I32 mean, I32 residual) const {
    constexpr I32 kEarlyShrink = 220;
    constexpr I32 kEarlyLength = 6;
    constexpr I32 kErrorRate = 21;
    const I32 moved = mean + (((16 * lesser(residual, 511) - mean) * kErrorRate) >> 8);
    return greater((moved * (length < kEarlyLength ? kEarlyShrink : 256)) >> 8, kLeastError);
  }
};

/// What a cluster's pad costs if it stays unattached.
KOKKOS_FORCEINLINE_FUNCTION I32 unattachedPadCost(helix::Row row) { return bitsOf(2 * row.centrePad()); }

}  // namespace tpczip::detail::finder
