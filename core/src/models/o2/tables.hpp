#pragma once

#include <cmath>

#include "models/o2/o2_model.hpp"
#include "tpczip/internal/geometry.hpp"

// Sines and logarithms are taken in double precision and then rounded, so any sound library gives the same tables.
namespace tpczip::detail::model::o2 {

/// O2 went over to fused angles in 2026.
inline Angle angleOf(U32 sector, bool fused) {
  const auto steps = static_cast<float>(sector < 9 ? static_cast<I32>(sector) : static_cast<I32>(sector) - 18);
  const double angle = fused ? std::fmaf(0.349066F, steps, 0.174533F) : 0.174533F + 0.349066F * steps;
  return {static_cast<float>(std::sin(angle)), static_cast<float>(std::cos(angle))};
}

/// The energy that a pion loses in a centimetre, after Bethe and Bloch. O2 puts (p/m)^2 in the place of beta^2.
inline float ionisation(float speed) {
  if (speed >= 0.999F) return 0;
  const auto log = [](double value) { return static_cast<float>(std::log(value)); };
  const float boost = speed / (1 - speed);
  const float logBoost = 0.5F * log(boost);
  const float base = boost > 12.25F ? log(20790) : log(5940) + logBoost;
  return 0.000153F / speed * (base + (logBoost - speed)) * 0.001025F;
}

inline Gas gasFor(U32 steps) {
  const float exact = static_cast<float>(steps) * kQPtStep;
  const float qPt = steps == 0 ? kLeastMomentum : exact > 20 ? 20 : exact;
  const float qPtSquared = steps == 0 ? kLeastMomentum : qPt * qPt;
  const float massSquared = 0.13957F * 0.13957F;
  const float ptSquared = 1 / qPtSquared;
  const float energy = __builtin_sqrtf(ptSquared + massSquared);
  const float lost = ionisation(ptSquared / massSquared);
  const float spread = 0.07F * (energy / ptSquared) * qPt;
  return {energy / ptSquared * lost, spread * spread * lost,
          14.1F * 14.1F / 1000000 / (1 / (1 + massSquared * qPtSquared) * ptSquared) * (1 / 28811.7F),
          0.3F * energy / (lost < 0.00000001F ? 0.00000001F : lost)};
}

inline Tables tablesOf(bool fusedAngles) {
  const StandardFloatMode mode;
  const auto centimetres = [](I32 micrometres) {
    return Kokkos::bit_cast<U32>(static_cast<float>(micrometres) / 10000);
  };
  Tables tables{};
  for (U32 row = 0; row < kRows; ++row) {
    tables.rowWords[0][row] = centimetres(geometry::kRowX[row]);
    tables.rowWords[1][row] = centimetres(geometry::kPadWidth[row]);
    tables.rowWords[2][row] = geometry::kPadCount[row];
  }
  for (U32 sector = 0; sector < kSectorsPerSide; ++sector) tables.angles[sector] = angleOf(sector, fusedAngles);
  for (U32 steps = 0; steps < std::size(tables.gas); ++steps) tables.gas[steps] = gasFor(steps);
  return tables;
}

}  // namespace tpczip::detail::model::o2
