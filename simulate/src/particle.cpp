#include "particle.hpp"

#include <algorithm>
#include <cmath>

#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail::simulation {
namespace {

constexpr double kCmPerMicrometre = 1e-4;
constexpr std::uint32_t kSectorsPerSide = kSectors / 2;
constexpr double kCosSector = 0.9396926207859084;  // Of 20 degrees.
constexpr double kSinSector = 0.3420201433256687;
constexpr double kTanHalfSector = 0.17632698070846498;
constexpr double kOuterWall = 250;

constexpr double kElectronMass = 0.000511;
constexpr double kPionMass = 0.1396;
constexpr double kProtonMass = 0.938;
constexpr double kElectronShare = 0.1;
constexpr double kProtonShare = 0.08;

constexpr double kCurvaturePerField = 0.000299792458;  // Per cm, kilogauss and qPt.
constexpr double kScatteringPerRootCm = 8e-5;          // Radians at 1 GeV, in neon.
constexpr double kLossPerCm = 2e-6;                    // GeV, at the minimum.
constexpr double kStoppingMomentum = 0.005;
constexpr int kMaxSteps = 1200;  // Of 1 cm across the field. Ends the loopers.

double rowPosition(std::uint32_t row) { return geometry::kRowX[row] * kCmPerMicrometre; }

void rotate(double& x, double& y, double cosine, double sine) {
  const double turnedX = x * cosine - y * sine;
  y = x * sine + y * cosine;
  x = turnedX;
}

// The rational form of a rotation: it keeps the direction's length, and is exact to third order in the angle.
void turn(Particle& particle, double angle) {
  const double half = angle / 2;
  const double scale = 1 / (1 + half * half);
  rotate(particle.cosPhi, particle.sinPhi, (1 - half * half) * scale, angle * scale);
}

void moveToOwnSector(Particle& particle) {
  while (std::abs(particle.y) > particle.x * kTanHalfSector + 1e-9) {
    const bool upward = particle.y > 0;
    const double sine = upward ? -kSinSector : kSinSector;
    rotate(particle.x, particle.y, kCosSector, sine);
    rotate(particle.cosPhi, particle.sinPhi, kCosSector, sine);
    particle.sector = (particle.sector + (upward ? 1 : kSectorsPerSide - 1)) % kSectorsPerSide;
  }
}

double inverseBetaSquared(const Particle& particle) {
  return 1 + particle.mass * particle.mass / (particle.momentum * particle.momentum);
}

double secLambda(const Particle& particle) { return std::sqrt(1 + particle.tanLambda * particle.tanLambda); }

double chargeOverPt(const Particle& particle) { return particle.charge * secLambda(particle) / particle.momentum; }

void step(Particle& particle, double solenoidBz, Random& random) {
  const double path = secLambda(particle);
  const double slowness = inverseBetaSquared(particle);
  const double scattering = kScatteringPerRootCm * std::sqrt(path * slowness) / particle.momentum;
  const double angle = -kCurvaturePerField * solenoidBz * chargeOverPt(particle) + scattering * path * random.normal();
  turn(particle, angle / 2);
  particle.x += particle.cosPhi;
  particle.y += particle.sinPhi;
  particle.z += particle.tanLambda;
  turn(particle, angle / 2);
  particle.tanLambda += scattering * path * path * random.normal();
  particle.momentum -= kLossPerCm * path * slowness * std::sqrt(slowness);
}

// The last step went from `from` to `to`, in one sector's frame, and passed `row`.
void addCrossing(const Particle& from, const Particle& to, std::uint32_t row, std::vector<Crossing>& crossings) {
  const double part = (rowPosition(row) - from.x) / (to.x - from.x);
  const double y = from.y + part * (to.y - from.y);
  const double z = from.z + part * (to.z - from.z);
  const double lastPad = geometry::kPadCount[row] - 1;
  const double pad = (z < 0 ? -y : y) / (geometry::kPadWidth[row] * kCmPerMicrometre) + lastPad / 2;
  if (pad < 0 || pad > lastPad || std::abs(z) >= kHalfLength) return;
  crossings.push_back({from.sector + (z < 0 ? kSectorsPerSide : 0), row, pad, kHalfLength - std::abs(z), to.x - from.x,
                       from.tanLambda, chargeOverPt(from), inverseBetaSquared(from)});
}

std::uint32_t countRowsBelow(double x) {
  const auto above = std::upper_bound(geometry::kRowX.begin(), geometry::kRowX.end(), x / kCmPerMicrometre);
  return static_cast<std::uint32_t>(above - geometry::kRowX.begin());
}

// Returns the transverse momentum.
double drawElectron(Particle& particle, Random& random) {
  particle.mass = kElectronMass;
  particle.x = random.uniform(rowPosition(0), rowPosition(kRows - 1));
  particle.y = particle.x * random.uniform(-kTanHalfSector, kTanHalfSector);
  particle.z = random.uniform(-kHalfLength, kHalfLength);
  for (int i = 0; i < 3; ++i) turn(particle, random.uniform(-3, 3));
  const double u = random.uniform();
  return 0.01 + 0.07 * u * u;
}

// Returns the transverse momentum, whose median is 0.38 GeV for pions.
double drawHadron(Particle& particle, double vertexZ, Random& random) {
  const bool proton = random.chance(kProtonShare);
  particle.mass = proton ? kProtonMass : kPionMass;
  particle.z = vertexZ;
  turn(particle, random.uniform(-kTanHalfSector, kTanHalfSector));
  const double u = random.uniform();
  return (proton ? 0.3 : 0.04) + 0.34 * std::sqrt(u / (1.001 - u));
}

}  // namespace

Particle drawParticle(double vertexZ, Random& random) {
  Particle particle;
  particle.sector = random.below(kSectorsPerSide);
  particle.charge = random.sign();
  const double eta = random.uniform(-1.4, 1.4);
  particle.tanLambda = eta * (1 + eta * eta / 6);  // Nearly sinh.
  const double pt =
      random.chance(kElectronShare) ? drawElectron(particle, random) : drawHadron(particle, vertexZ, random);
  particle.momentum = pt * secLambda(particle);
  return particle;
}

void followParticle(Particle particle, double solenoidBz, Random& random, std::vector<Crossing>& crossings) {
  crossings.clear();
  std::uint32_t rowsBelow = countRowsBelow(particle.x);
  for (int i = 0; i < kMaxSteps; ++i) {
    const Particle before = particle;
    step(particle, solenoidBz, random);
    while (rowsBelow < kRows && particle.x > std::max(before.x, rowPosition(rowsBelow))) {
      addCrossing(before, particle, rowsBelow++, crossings);
    }
    while (rowsBelow > 0 && particle.x < std::min(before.x, rowPosition(rowsBelow - 1))) {
      addCrossing(before, particle, --rowsBelow, crossings);
    }
    if (particle.x > kOuterWall || std::abs(particle.z) > kHalfLength || particle.momentum < kStoppingMomentum) return;
    moveToOwnSector(particle);
    if (particle.sector != before.sector) rowsBelow = countRowsBelow(particle.x);
  }
}

}  // namespace tpczip::detail::simulation
