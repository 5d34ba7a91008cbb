#pragma once

#include "refit/circle.hpp"
#include "refit/time_line.hpp"
#include "refit/truncated_means.hpp"
#include "tpczip/internal/geometry.hpp"
#include "tpczip/refit.hpp"

namespace tpczip::detail::refit {

inline constexpr double kCmPerMicrometre = 1e-4;

/// Turns a track's hits into its TrackFit.
struct TrackFitter {
  static constexpr U32 kFewestCircleHits = 3;
  static constexpr U32 kFewestChargeHits = 10;
  static constexpr U64 kKeptPercent = 60;
  static constexpr double kHalfLength = 250;  ///< From the central electrode to the pads, in cm.
  static constexpr double kFirstRowX = geometry::kRowX[0] * kCmPerMicrometre;
  static constexpr double kMomentumPerKilogaussCm = 0.000299792458;  ///< In GeV/c.
  static constexpr float kMostFieldWhenOff = 0.1F;                   ///< In kG.

  RefitSettings settings;
  float solenoidBz;

  /// All of the crew get the result.
  template <class Crew>
  [[nodiscard]] KOKKOS_INLINE_FUNCTION TrackFit fit(const Hits<Crew>& hits) const {
    const auto sums = hits.template sums<double, 4>([](Hit hit) -> Kokkos::Array<double, 4> {
      return {hit.weight(), hit.side(), hit.weight() * hit.x(), hit.weight() * hit.y()};
    });
    const auto count = static_cast<U32>(sums[0]);
    TrackFit track;
    if (count == 0) return track;
    U32 outer = 0;
    U32 inner = hits.blockCount * kBlockHits - 1;
    while (hits[outer].side() == 0) ++outer;
    while (hits[inner].side() == 0) --inner;
    track.side = hits[inner].side() > 0 ? 1 : -1;
    track.crosses = Kokkos::abs(sums[1]) != sums[0];
    if (count < kFewestCircleHits) return track;

    const bool isStraight = Kokkos::abs(solenoidBz) <= kMostFieldWhenOff;
    const Circle circle = fitCircle(hits, sums[0], sums[2] / sums[0], sums[3] / sums[0], isStraight);
    double secant = TrackFit::kNone;
    if (circle.exists) {
      followCircle(hits, circle);
      const int outward = hits[outer].arc() >= hits[inner].arc() ? 1 : -1;
      const Circle::Nearest beam = circle.nearestTo(0, 0, hits[inner].arc());
      describeCircle(circle, beam, outward, isStraight, track);
      const TimeLine line = fitTimeLine(hits, (sums[0] + sums[1]) / 2, (sums[0] - sums[1]) / 2, hits[inner].time());
      if (line.exists) {
        track.tanl = -outward * line.slope * settings.driftSpeed;
        secant = Kokkos::sqrt(1 + track.tanl * track.tanl);
        track.p = track.pt * secant;
        track.eta = Kokkos::asinh(track.tanl);
        track.rmsZ = line.rms * settings.driftSpeed;
        track.t0 = hits[inner].time() / kPositionSteps + collisionTime(line, beam, track);
      }
    }
    if (count < kFewestChargeHits) return track;
    const auto means = truncatedMeans(hits, count, static_cast<U32>(count * kKeptPercent / 100));
    track.meanQTot = means[plainCharge];
    track.dEdx = means[pathCharge] / (kPathChargeSteps * secant);
    return track;
  }

 private:
  /// `outward` is 1 if arcs grow from the track's inner end to its outer, or else -1.
  KOKKOS_FUNCTION void describeCircle(const Circle& circle, const Circle::Nearest& beam, int outward, bool isStraight,
                                      TrackFit& track) const {
    const double phi = Kokkos::atan2(outward * beam.tangentY, outward * beam.tangentX);
    track.phi = phi < 0 ? phi + 2 * kPi : phi;
    track.dca = beam.distance;
    track.rmsXY = circle.rms;
    if (isStraight) return;
    track.pt = Kokkos::abs(kMomentumPerKilogaussCm * solenoidBz / circle.curvature);
    // A positive particle turns clockwise in a positive field.
    track.charge = outward * circle.curvature * solenoidBz < 0 ? 1 : -1;
  }

  [[nodiscard]] KOKKOS_FUNCTION double collisionTime(const TimeLine& line, const Circle::Nearest& beam,
                                                     const TrackFit& track) const {
    if (track.crosses) return line.timeAtElectrode() - kHalfLength / settings.driftSpeed;
    if (beam.distance >= kFirstRowX) return TrackFit::kNone;
    return line.timeAt(beam.arc, track.side) - (kHalfLength - track.side * settings.vertexZ) / settings.driftSpeed;
  }
};

}  // namespace tpczip::detail::refit
