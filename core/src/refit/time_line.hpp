#pragma once

#include "refit/circle.hpp"

namespace tpczip::detail::refit {

/// The steps of a stored time in a time bin, and of a stored pad in a pad.
inline constexpr double kPositionSteps = 64;

/// A track's time against its arc. Beyond the central electrode time runs the other way, so what is fitted is the
/// height, side * time: a straight line on each side, both with one slope. Times are in bins.
struct TimeLine {
  bool exists = false;
  double slope = 0;
  double heightA = 0, heightC = 0;  ///< At the arc 0. A side without hits has none.
  double rms = 0;

  [[nodiscard]] KOKKOS_FUNCTION double timeAt(double arc, int side) const {
    return side * ((side > 0 ? heightA : heightC) + slope * arc);
  }
  /// If it crosses, the two lines meet at the electrode.
  [[nodiscard]] KOKKOS_FUNCTION double timeAtElectrode() const { return (heightA - heightC) / 2; }
};

/// `countA` and `countC` are the hits that are used on each side. Its times count from the stored time `origin`.
template <class Crew>
KOKKOS_INLINE_FUNCTION TimeLine fitTimeLine(const Hits<Crew>& hits, double countA, double countC, float origin) {
  const auto sums = hits.template sums<double, 7>([=](Hit hit) -> Kokkos::Array<double, 7> {
    const double side = hit.side();
    const double arc = hit.weight() * hit.arc();
    const double height = side * (hit.time() - origin) * (1 / kPositionSteps);
    return {arc, side * arc, height, side * height, arc * arc, arc * height, height * height};
  });
  const double arcsA = (sums[0] + sums[1]) / 2, arcsC = (sums[0] - sums[1]) / 2;
  const double heightsA = (sums[2] + sums[3]) / 2, heightsC = (sums[2] - sums[3]) / 2;
  const double shareA = countA > 0 ? 1 / countA : 0, shareC = countC > 0 ? 1 / countC : 0;
  // About the mean of each side.
  const double arcArc = sums[4] - arcsA * arcsA * shareA - arcsC * arcsC * shareC;
  const double arcHeight = sums[5] - arcsA * heightsA * shareA - arcsC * heightsC * shareC;
  const double heightHeight = sums[6] - heightsA * heightsA * shareA - heightsC * heightsC * shareC;
  const double count = countA + countC;
  if (arcArc < kLeastVariance * count) return {};
  const double slope = arcHeight / arcArc;
  return {.exists = true,
          .slope = slope,
          .heightA = (heightsA - slope * arcsA) * shareA,
          .heightC = (heightsC - slope * arcsC) * shareC,
          .rms = Kokkos::sqrt(greater(heightHeight - slope * arcHeight, 0.0) / count)};
}

}  // namespace tpczip::detail::refit
