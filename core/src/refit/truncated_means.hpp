#pragma once

#include "refit/hits.hpp"

namespace tpczip::detail::refit {

/// For each kind of charge, the mean of the `kept` lowest among the `count` hits that are used. It sorts nothing: a
/// bisection finds a limit that parts those from the others, and counting runs in vector lanes.
template <class Crew>
KOKKOS_INLINE_FUNCTION Kokkos::Array<double, kChargeKinds> truncatedMeans(const Hits<Crew>& hits, U32 count, U32 kept) {
  using Limits = Kokkos::Array<I32, kChargeKinds>;
  using Sums = Kokkos::Array<U64, kChargeKinds>;
  using Counts = Kokkos::Array<U32, kChargeKinds>;
  const auto cappedSums = [&](const Limits limits) {
    return hits.template sums<U64, kChargeKinds>([=](Hit hit) -> Sums {
      return {static_cast<U32>(lesser(hit.charge(plainCharge), limits[plainCharge])),
              static_cast<U32>(lesser(hit.charge(pathCharge), limits[pathCharge]))};
    });
  };
  const U32 places = hits.blockCount * kBlockHits;
  const Sums totals = cappedSums({kNoCharge, kNoCharge});
  Limits low{};
  Limits high{};
  for (std::size_t kind = 0; kind < kChargeKinds; ++kind) {
    // The highest charge that is kept cannot exceed this, or those from it on would add up to more than all.
    high[kind] = static_cast<I32>((totals[kind] - U64{places - count} * kNoCharge) / (count - kept + 1));
  }
  while (low[plainCharge] != high[plainCharge] || low[pathCharge] != high[pathCharge]) {
    const Limits middle{(low[plainCharge] + high[plainCharge]) / 2, (low[pathCharge] + high[pathCharge]) / 2};
    const Counts within = hits.template sums<U32, kChargeKinds>([=](Hit hit) -> Counts {
      return {hit.charge(plainCharge) <= middle[plainCharge] ? 1U : 0U,
              hit.charge(pathCharge) <= middle[pathCharge] ? 1U : 0U};
    });
    for (std::size_t kind = 0; kind < kChargeKinds; ++kind) {
      // As products, since a processor would guess half of these branches wrongly.
      const I32 tooFew = within[kind] < kept ? 1 : 0;
      const I32 tooMany = within[kind] > kept ? 1 : 0;
      high[kind] = middle[kind] + tooFew * (high[kind] - middle[kind]);
      low[kind] = middle[kind] + tooFew - tooMany * (middle[kind] - low[kind]);
    }
  }
  const Sums capped = cappedSums(high);
  const auto meanOf = [&](std::size_t kind) {
    return static_cast<double>(capped[kind] - U64{places - kept} * static_cast<U32>(high[kind])) / kept;
  };
  return {meanOf(plainCharge), meanOf(pathCharge)};
}

}  // namespace tpczip::detail::refit
