#include "readout.hpp"

#include <algorithm>
#include <cmath>

#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail::simulation {
namespace {

constexpr std::uint8_t kSplitInPad = 1;
constexpr std::uint8_t kSplitInTime = 2;
constexpr std::uint8_t kAtEdge = 4;
constexpr std::uint8_t kSingleBin = 8;

constexpr double kChargeAtMinimum = 62;  // The median qTot of a fast particle that crosses a row squarely.
constexpr double kQTotThreshold = 6;
constexpr double kQMaxThreshold = 3;
constexpr double kQMaxSaturation = 1023;

/// A cluster before rounding, in pads, time bins and ADC counts.
struct Signal {
  std::uint32_t sector = 0;
  std::uint32_t row = 0;
  double pad = 0;
  double time = 0;
  double sigmaPad = 0;
  double sigmaTime = 0;
  double charge = 0;
  std::uint8_t flags = 0;
};

template <class T>
T roundedWithin(double value, double low, double high) {
  return static_cast<T>(std::rint(std::clamp(value, low, high)));
}

// A faint cluster may pass the threshold on one pad or in one time bin only, and then lies at its centre.
void collapseIfFaint(Signal& signal, Random& random) {
  const double probability = 90 / (90 + signal.charge * signal.charge);
  if (random.chance(2 * probability)) {
    signal.pad = std::rint(signal.pad);
    signal.sigmaPad = 0;
    signal.flags |= kSingleBin;
  }
  if (random.chance(probability / 2)) {
    signal.time = std::rint(signal.time);
    signal.sigmaTime = 0;
    signal.flags |= kSingleBin;
  }
}

Cluster digitise(Signal signal, Random& random) {
  collapseIfFaint(signal, random);
  const double lastPad = geometry::kPadCount[signal.row] - 1;
  if (signal.pad < 1 || signal.pad > lastPad - 1) signal.flags |= kAtEdge;
  const double qTot = std::max(signal.charge, kQTotThreshold);
  const double spread = (1 + 1.5 * signal.sigmaPad) * (1 + 1.6 * signal.sigmaTime) * (0.76 + 0.11 * random.normal());
  return {.time = roundedWithin<std::uint32_t>(signal.time * 64, 0, 0xFFFFFF),
          .pad = roundedWithin<std::uint16_t>(signal.pad * 64, 0, lastPad * 64),
          .sigmaTime = roundedWithin<std::uint8_t>(signal.sigmaTime * 32, 0, 0xFF),
          .sigmaPad = roundedWithin<std::uint8_t>(signal.sigmaPad * 32, 0, 0xFF),
          .qMax = roundedWithin<std::uint16_t>(qTot / std::max(spread, 1.0), kQMaxThreshold, kQMaxSaturation),
          .qTot = roundedWithin<std::uint16_t>(qTot, 0, 0xFFFF),
          .flags = signal.flags,
          .sector = static_cast<std::uint8_t>(signal.sector),
          .row = static_cast<std::uint8_t>(signal.row)};
}

std::uint8_t drawSplitFlags(Random& random) {
  const double u = random.uniform();
  if (u < 0.38) return kSplitInPad | kSplitInTime;
  if (u < 0.40) return kSplitInPad;
  return u < 0.43 ? kSplitInTime : 0;
}

}  // namespace

Cluster measureCrossing(const Crossing& crossing, double collisionTime, double gain, Random& random) {
  // Diffusion widens a cluster with the drift length, and so does a slanted path over the row.
  const double slant = 1 / std::max(std::abs(crossing.cosPhi), 0.3);
  const double dip = std::min(crossing.tanLambda * crossing.tanLambda, 4.0);
  const double drift = crossing.driftLength / kHalfLength;
  const double padWidth = std::sqrt(0.12 + 0.2 * drift + 0.07 * (slant * slant - 1));
  const double timeWidth = std::sqrt(0.28 + 0.25 * drift + 0.12 * dip);
  Signal signal{.sector = crossing.sector, .row = crossing.row, .flags = drawSplitFlags(random)};
  // A neighbour that overlaps a cluster pulls at its position.
  const double blur = signal.flags != 0 ? 1.2 : 0.55;
  signal.pad = crossing.pad + blur * padWidth * random.normal();
  signal.time = collisionTime + crossing.driftLength / kDriftSpeed + 0.7 * blur * timeWidth * random.normal();
  signal.sigmaPad = padWidth * (1.05 + 0.28 * random.normal());
  signal.sigmaTime = timeWidth * (1.02 + 0.2 * random.normal());
  signal.charge = gain * kChargeAtMinimum * crossing.ionisation * slant * std::sqrt(1 + dip) * random.landau();
  return digitise(signal, random);
}

Cluster measureSatellite(Crossing crossing, double collisionTime, double gain, Random& random) {
  crossing.pad += 2 * random.normal();
  const double delay = 2 * random.normal();
  return measureCrossing(crossing, collisionTime + delay, gain * random.uniform(0.1, 0.9), random);
}

Cluster measureNoise(double time, Random& random) {
  Signal signal{.sector = random.below(kSectors), .row = random.below(kRows), .time = time};
  signal.pad = random.uniform(0, geometry::kPadCount[signal.row] - 1);
  signal.sigmaPad = random.uniform(0.2, 0.6);
  signal.sigmaTime = random.uniform(0.3, 0.7);
  signal.charge = 10 * random.landau();
  return digitise(signal, random);
}

}  // namespace tpczip::detail::simulation
