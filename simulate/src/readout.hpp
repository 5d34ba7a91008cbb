#pragma once

#include "particle.hpp"
#include "random.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail::simulation {

/// The cluster that the cluster finder makes of a crossing. Times are in bins.
Cluster measureCrossing(const Crossing& crossing, double collisionTime, double gain, Random& random);

/// A smaller cluster beside that of a crossing: a piece split off it, or a delta electron.
Cluster measureSatellite(Crossing crossing, double collisionTime, double gain, Random& random);

/// A cluster of electronic noise, on any pad.
Cluster measureNoise(double time, Random& random);

}  // namespace tpczip::detail::simulation
