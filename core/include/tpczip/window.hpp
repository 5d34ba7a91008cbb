#pragma once

#include <cstdint>

namespace tpczip {

inline constexpr std::uint64_t kCrossingsOfOrbit = 3564;
inline constexpr std::uint64_t kCrossingsOfTimeBin = 8;
/// O2 counts orbits in 32 bits.
inline constexpr std::uint64_t kLastCrossing = (kCrossingsOfOrbit << 32) - 1;

/// ALICE has taken no longer frames.
inline constexpr std::uint64_t kMostOrbitsOfFrame = 256;

/// A stretch of time in global bunch crossings, which are 3564 * orbit + crossing. Both ends belong to it.
struct Window {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  bool operator==(const Window&) const = default;
};

/// The orbits of a continuous frame with this last time bin, which O2 puts 14 crossings beyond their end.
constexpr std::uint64_t orbitsOfFrame(std::int32_t maxTimeBin) {
  constexpr std::uint64_t kBeyondEnd = 14;
  const std::uint64_t crossings = kCrossingsOfTimeBin * static_cast<std::uint64_t>(maxTimeBin);
  return crossings <= kBeyondEnd ? 1 : (crossings - kBeyondEnd + kCrossingsOfOrbit - 1) / kCrossingsOfOrbit;
}

}  // namespace tpczip
