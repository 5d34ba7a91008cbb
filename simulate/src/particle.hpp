#pragma once

#include <cstdint>
#include <vector>

#include "random.hpp"

namespace tpczip::detail::simulation {

inline constexpr double kHalfLength = 250;    ///< From the central electrode to the pads, in cm.
inline constexpr double kDriftSpeed = 0.516;  ///< In cm a time bin.

/// A charged particle, in the frame of its sector: x points outward. Lengths are in cm, momenta in GeV.
struct Particle {
  std::uint32_t sector = 0;  ///< 0 to 17; the sign of z gives the side.
  double x = 0;
  double y = 0;
  double z = 0;
  double cosPhi = 1;
  double sinPhi = 0;
  double tanLambda = 0;
  double charge = 1;
  double momentum = 1;
  double mass = 0;
};

/// Where a particle passes the middle of a pad row.
struct Crossing {
  std::uint32_t sector;  ///< 0 to 35.
  std::uint32_t row;
  double pad;
  double driftLength;
  double cosPhi;  ///< Negative on the way inward.
  double tanLambda;
  double qPt;
  double ionisation;  ///< 1 for a particle at the minimum.
};

/// A pion or proton from a collision at `vertexZ`, or a slow electron that is set free in the gas.
Particle drawParticle(double vertexZ, Random& random);

/// Follows a particle, with scattering and energy loss, until it leaves or stops. Replaces `crossings`.
void followParticle(Particle particle, double solenoidBz, Random& random, std::vector<Crossing>& crossings);

}  // namespace tpczip::detail::simulation
