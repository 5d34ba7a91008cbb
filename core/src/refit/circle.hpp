#pragma once

#include "refit/hits.hpp"

namespace tpczip::detail::refit {

inline constexpr double kPi = Kokkos::numbers::pi;
/// In square cm. Hits in one spot give no direction.
inline constexpr double kLeastVariance = 0.01;

/// A circle, in a form that holds a straight line too. With p = (x, y) - centroid, its normal near p is
/// curvature * p + tilt * axis, which has the length 1 on the circle. Arcs start where the normal is the axis, and grow
/// to its left.
struct Circle {
  bool exists = false;
  double centroidX = 0, centroidY = 0;  ///< Of the hits.
  double variance = 0;                  ///< The mean of the hits' |p|^2.
  double curvature = 0;                 ///< Positive if growing arcs turn anticlockwise.
  double axisX = 1, axisY = 0;
  double tilt = 1;
  double rms = 0;

  /// What the circle is like where it is nearest to a point.
  struct Nearest {
    double arc;  ///< Within half a turn of the arc that was asked for.
    double distance;
    double tangentX, tangentY;  ///< Towards growing arcs, of any length.
  };

  [[nodiscard]] KOKKOS_FUNCTION Nearest nearestTo(double x, double y, double nearArc) const {
    x -= centroidX;
    y -= centroidY;
    const double along = axisX * y - axisY * x;
    const double across = axisX * x + axisY * y;
    const double normalX = curvature * x + tilt * axisX;
    const double normalY = curvature * y + tilt * axisY;
    const double level = curvature * (x * x + y * y - variance) + 2 * tilt * across;
    const double distance = Kokkos::abs(level) / (1 + Kokkos::sqrt(normalX * normalX + normalY * normalY));
    if (curvature == 0) return {along, distance, -normalY, normalX};
    const double angle = Kokkos::atan2(curvature * along, tilt + curvature * across);
    const double turns = Kokkos::floor((nearArc * curvature - angle) / (2 * kPi) + 0.5);
    return {(angle + 2 * kPi * turns) / curvature, distance, -normalY, normalX};
  }
};

struct Vector3 {
  double x, y, z;

  [[nodiscard]] KOKKOS_FUNCTION double dot(const Vector3& other) const {
    return x * other.x + y * other.y + z * other.z;
  }
  [[nodiscard]] KOKKOS_FUNCTION Vector3 cross(const Vector3& other) const {
    return {y * other.z - z * other.y, z * other.x - x * other.z, x * other.y - y * other.x};
  }
};

/// A symmetric matrix with no negative eigenvalue.
struct Covariance {
  double xx, xy, yy, xz, yz, zz;

  /// Newton's method approaches the characteristic polynomial's lowest root from below.
  [[nodiscard]] KOKKOS_FUNCTION double lowestEigenvalue() const {
    constexpr int kMostSteps = 30;
    constexpr double kPrecision = 1e-6;  // The step after such a one would be about its square.
    const double trace = xx + yy + zz;
    const double minors = xx * yy - xy * xy + xx * zz - xz * xz + yy * zz - yz * yz;
    const double determinant = Vector3{xx, xy, xz}.dot(Vector3{xy, yy, yz}.cross({xz, yz, zz}));
    double root = 0;
    for (int steps = 0; steps < kMostSteps; ++steps) {
      const double value = determinant - root * (minors - root * (trace - root));
      const double fall = minors - root * (2 * trace - 3 * root);
      if (value <= 0 || fall <= 0) break;
      const double step = value / fall;
      root += step;
      if (step < kPrecision * root) break;
    }
    return root;
  }

  /// Its length is about the product of the distances to the other two eigenvalues.
  [[nodiscard]] KOKKOS_FUNCTION Vector3 eigenvectorOf(double eigenvalue) const {
    const Vector3 first{xx - eigenvalue, xy, xz};
    const Vector3 second{xy, yy - eigenvalue, yz};
    const Vector3 third{xz, yz, zz - eigenvalue};
    const auto longer = [](const Vector3& a, const Vector3& b) { return a.dot(a) >= b.dot(b) ? a : b; };
    return longer(first.cross(second), longer(second.cross(third), third.cross(first)));
  }
};

/// Taubin's fit to the `count` hits that are used, whose centroid is given. With z = (|p|^2 - variance) /
/// (2 sqrt(variance)), a circle is a plane in (x, y, z), and the best is the one across which the hits spread least.
template <class Crew>
KOKKOS_INLINE_FUNCTION Circle fitCircle(const Hits<Crew>& hits, double count, double centroidX, double centroidY,
                                        bool isStraight) {
  const auto sums = hits.template sums<double, 6>([=](Hit hit) -> Kokkos::Array<double, 6> {
    const double x = hit.weight() * (hit.x() - centroidX);
    const double y = hit.weight() * (hit.y() - centroidY);
    const double square = x * x + y * y;
    return {x * x, x * y, y * y, x * square, y * square, square * square};
  });
  const double xx = sums[0], xy = sums[1], yy = sums[2], xr = sums[3], yr = sums[4], rr = sums[5];
  const double share = 1 / count;
  const double variance = (xx + yy) * share;
  if (variance < kLeastVariance) return {};
  const double scale = 1 / (2 * Kokkos::sqrt(variance));
  // For a line, z is made to spread most.
  Covariance spread{xx * share, xy * share, yy * share, 0, 0, 2 * variance};
  if (!isStraight) {
    spread.xz = xr * share * scale;
    spread.yz = yr * share * scale;
    spread.zz = (rr * share - variance * variance) * scale * scale;
  }
  const double least = spread.lowestEigenvalue();
  const Vector3 plane = spread.eigenvectorOf(least);
  const double length = Kokkos::sqrt(plane.dot(plane));
  // Hits in two spots lie on many circles.
  constexpr double kLeastGap = 1e-6;
  if (length < kLeastGap * variance * variance) return {};
  const double tilt = Kokkos::sqrt(plane.x * plane.x + plane.y * plane.y);
  return {.exists = true,
          .centroidX = centroidX,
          .centroidY = centroidY,
          .variance = variance,
          .curvature = 2 * scale * plane.z / length,
          .axisX = tilt > 0 ? plane.x / tilt : 1,
          .axisY = tilt > 0 ? plane.y / tilt : 0,
          .tilt = tilt / length,
          .rms = Kokkos::sqrt(least)};
}

/// The steps of a `pathCharge` in one count per cm. The largest is below 2^27.
inline constexpr float kPathChargeSteps = 1024;

/// Gives each hit its arc and its `pathCharge`, and waits for the crew.
template <class Crew>
KOKKOS_INLINE_FUNCTION void followCircle(const Hits<Crew>& hits, const Circle& circle) {
  const auto centroidX = static_cast<float>(circle.centroidX);
  const auto centroidY = static_cast<float>(circle.centroidY);
  const auto axisX = static_cast<float>(circle.axisX);
  const auto axisY = static_cast<float>(circle.axisY);
  const auto tilt = static_cast<float>(circle.tilt);
  const auto curvature = static_cast<float>(circle.curvature);
  const auto farHits = hits.template sums<U32, 1>([=](Hit hit) -> Kokkos::Array<U32, 1> {
    constexpr float kTiny = 1e-12F;  // For a hit at the circle's centre.
    const float x = hit.x() - centroidX;
    const float y = hit.y() - centroidY;
    const float along = axisX * y - axisY * x;
    const float sine = curvature * along;
    const float cosine = tilt + curvature * (axisX * x + axisY * y);
    const float length = Kokkos::sqrt(sine * sine + cosine * cosine + kTiny);
    // atan2 does not run in vector lanes. Halved twice, an angle of up to 90 degrees is small enough for its series.
    const float halved = length + Kokkos::abs(cosine);
    const float quarterArc = along / (halved + Kokkos::sqrt(sine * sine + halved * halved));
    const float t = (curvature * quarterArc) * (curvature * quarterArc);
    hit.arc() = 4 * quarterArc * (1 - t * (1.F / 3 - t * (1.F / 5 - t * (1.F / 7 - t * (1.F / 9 - t * (1.F / 11))))));

    const float tangentX = -(curvature * y + tilt * axisY);
    const float tangentY = curvature * x + tilt * axisX;
    const float perCm = Kokkos::abs(tangentX * hit.normalX() + tangentY * hit.normalY()) / length;
    const auto steps = (static_cast<I32>(perCm * (2 * kPathChargeSteps)) + 1) >> 1;
    hit.charge(pathCharge) = hit.side() != 0 ? steps : kNoCharge;
    return {hit.weight() * cosine < 0 ? 1U : 0U};
  });
  hits.crew.wait();
  if (farHits[0] == 0) return;
  // A track of over half a turn: each hit's arc is the one nearest to that of the hit before.
  double arc = 0;
  for (U32 index = 0; hits.crew.isLeader() && index < hits.blockCount * kBlockHits; ++index) {
    const Hit hit = hits[index];
    if (hit.side() != 0) arc = circle.nearestTo(hit.x(), hit.y(), arc).arc;
    hit.arc() = static_cast<float>(arc);
  }
  hits.crew.wait();
}

}  // namespace tpczip::detail::refit
