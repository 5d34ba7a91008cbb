#pragma once

#include <cmath>

#include "skim/scratch.hpp"
#include "tpczip/internal/exact_float.hpp"
#include "tpczip/internal/skim.hpp"

// When the collision may have been that left a track or a cluster. Each rounding is O2's.
namespace tpczip::detail::skim {

KOKKOS_FORCEINLINE_FUNCTION I32 wholePart(Real number) { return static_cast<I32>(static_cast<float>(number)); }
KOKKOS_FORCEINLINE_FUNCTION Real realOfWhole(I32 number) { return static_cast<float>(number); }

class Drift {
 public:
  Drift(const FrameSkim& skim, I32 maxTimeBin)
      : latestFirstTime_(static_cast<U32>(clamped<I64>(64 * (I64{maxTimeBin} + 1) - 1, 0, kTimeLimit))),
        earliest_(-static_cast<I32>(lesser<U64>(kCrossingsOfOrbit * skim.firstOrbit, kTimeLimit))),
        maxVertexZ_(skim.maxVertexZ) {
    constexpr float kMicrosecondsOfBin = 0x1.98cb2cp-3F;
    constexpr float kDelayOfElectronics = 0.16F + 0.035F;
    constexpr float kHalfLength = 250;
    const float speed = kMicrosecondsOfBin * skim.driftSpeed;
    speed_ = speed;
    longest_ = (skim.timeOffset + kDelayOfElectronics) / kMicrosecondsOfBin + kHalfLength / speed;
    // In doubles, so that the last bit does not depend on the mathematics library.
    const auto rounded = [](double value) { return static_cast<double>(static_cast<float>(value)); };
    const double angle = 2 * rounded(std::atan(rounded(std::exp(-static_cast<double>(skim.maxEta)))));
    slope_ = 1.0F / static_cast<float>(std::tan(angle));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossings ofTrack(TimeRange times) const {
    const U32 first = lesser(times.earliest, latestFirstTime_);
    const Real length = realOfWhole(static_cast<I32>(times.latest - first)) * kBinsOfTimeUnit;
    const I32 spread = longest_ > length ? wholePart((longest_ - length) * kCrossingsOfBin + 1.0F) : 0;
    const auto end = static_cast<I32>(first / kTimeUnitsOfCrossing);
    return {end - spread, end + 1};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Crossings ofCluster(const RowPlace& row, U32 time, U32 pad) const {
    const Real x = row.x;
    const Real y = (realOfWhole(static_cast<I32>(pad)) * 0x1p-6F - row.halfPads) * row.padWidth;
    const Real largestZ = squareRoot(x * x + y * y) * slope_ + maxVertexZ_;
    const Real leastDrift = longest_ - largestZ / speed_;
    const I32 least = wholePart((leastDrift > 0.0F ? leastDrift : Real(0.0F)) * kCrossingsOfBin);
    const I32 end = greater(static_cast<I32>(time / kTimeUnitsOfCrossing) - least, earliest_);
    return {end - wholePart(longest_ * kCrossingsOfBin - realOfWhole(least)), end + 1};
  }

 private:
  static constexpr float kBinsOfTimeUnit = 0x1p-6F;
  static constexpr float kCrossingsOfBin = 8;
  static constexpr U32 kTimeUnitsOfCrossing = 8;

  U32 latestFirstTime_;
  I32 earliest_;  ///< The global crossing 0, if a drift can reach back to it.
  Real maxVertexZ_;
  Real speed_{};    ///< In centimetres a time bin.
  Real longest_{};  ///< The longest drift, in time bins.
  Real slope_{};    ///< The largest z over the radius.
};

}  // namespace tpczip::detail::skim
