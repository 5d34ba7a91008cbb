#pragma once

#include <vector>

#include "execution/integers.hpp"
#include "tpczip/settings.hpp"

namespace tpczip::detail {

/// From a stored time to its bin.
inline constexpr U32 kBinShift = 6;

/// The sectors and the time bins that the filters select.
struct Selection {
  U64 sectors;
  U32 timeFrom;
  U32 timeBelow;

  /// Their sectors must exist.
  static Selection of(const Filters& filters) {
    U64 sectors = filters.sectors ? 0 : ~U64{0};
    for (const U32 sector : filters.sectors.value_or(std::vector<U32>{})) sectors |= U64{1} << sector;
    return {sectors, filters.timeFrom, filters.timeCut != 0 ? filters.timeCut : kNoIndex};
  }

  /// Whether it has any of these sectors, and any of the stored times from `earliest` to `latest`.
  [[nodiscard]] KOKKOS_FUNCTION bool meets(U64 otherSectors, U32 earliest, U32 latest) const {
    return (sectors & otherSectors) != 0 && latest >> kBinShift >= timeFrom && earliest >> kBinShift < timeBelow;
  }
};

}  // namespace tpczip::detail
