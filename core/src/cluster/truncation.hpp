#pragma once

#include <Kokkos_BitManipulation.hpp>

#include "cluster/record.hpp"

namespace tpczip::detail {

inline constexpr U32 kAllBits = 16;
inline constexpr U32 kMostQTot = 25599;
inline constexpr U32 kMostQMax = 1023;
inline constexpr U32 kMostWidth = 255;

/// Keeps `bits` significant bits, 1 to 16, of a 16-bit value. Only a value that is rounded gets capped.
KOKKOS_FORCEINLINE_FUNCTION U32 keepSignificantBits(U32 value, U32 bits, U32 cap) {
  // A float holds the value exactly, and has its leading bit in a fixed place.
  const U32 half = (U32{1} << 23) >> bits;
  const U32 aligned = Kokkos::bit_cast<U32>(static_cast<float>(static_cast<I32>(value)));
  const auto rounded = static_cast<I32>(Kokkos::bit_cast<float>((aligned + half) & (0 - 2 * half)));
  const auto fits = static_cast<U32>(static_cast<I32>(value - (U32{1} << bits)) >> 31);
  return lesser(static_cast<U32>(rounded), cap | fits);
}

struct Truncation {
  U32 chargeBits;
  U32 widthBits;

  static Truncation of(const CompressionSettings& settings) {
    const auto kept = [&](U32 bits) { return settings.truncate && bits != 0 ? bits : kAllBits; };
    return {kept(settings.chargeBits), kept(settings.widthBits)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Fields operator()(const Fields& f) const {
    return {f.time,
            f.pad,
            keepSignificantBits(f.sigmaTime, widthBits, kMostWidth),
            keepSignificantBits(f.sigmaPad, widthBits, kMostWidth),
            keepSignificantBits(f.qMax, chargeBits, kMostQMax),
            keepSignificantBits(f.qTot, chargeBits, kMostQTot),
            f.flags};
  }

  /// How many of a cluster's two charges come out as the cap, although they are larger.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 cappedCharges(U32 qTot, U32 qMax) const {
    return static_cast<U32>(qTot > kMostQTot && qTot >> chargeBits != 0) +
           static_cast<U32>(qMax > kMostQMax && qMax >> chargeBits != 0);
  }
};

}  // namespace tpczip::detail
