#pragma once

#include "execution/integers.hpp"

// A wide value becomes a token, which is entropy-coded, and raw bits. There is no branch, so that all runs in vectors.
namespace tpczip::detail::ans {

/// How many bits to drop so that `kKept` are left, for a value of up to `kWidth` bits.
template <U32 kKept, U32 kWidth>
KOKKOS_FORCEINLINE_FUNCTION U32 excessBits(U32 value) {
  U32 rest = value >> (kKept - 1);
  U32 shift = 0;
  const auto halve = [&](U32 bits) {
    const U32 step = (rest >> bits) != 0 ? bits : 0;
    rest >>= step;
    shift += step;
  };
  if constexpr (kWidth - kKept >= 16) halve(16);
  halve(8);
  halve(4);
  constexpr U32 kLogarithms = 0xFFFFAA50;  // Of 0 to 15, in two bits each.
  return shift + (kLogarithms >> (2 * rest) & 3);
}

/// Tokens that hold a value's magnitude and its `kKept` leading bits.
template <U32 kKept, U32 kWidth>
struct Magnitude {
  static constexpr U32 kFractionBits = kKept - 1;

  KOKKOS_FORCEINLINE_FUNCTION static U32 token(U32 value) {
    const U32 shift = excessBits<kKept, kWidth>(value);
    return (shift << kFractionBits) + (value >> shift);
  }

  /// The number of bits that a token lacks. It is bounded for a token that no encoder makes, too.
  KOKKOS_FORCEINLINE_FUNCTION static U32 missingBits(U32 token) {
    return clamped(token >> kFractionBits, 1U, kWidth - kKept + 1) - 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION static U32 value(U32 token, U32 missing) {
    const U32 shift = missingBits(token);
    return (token - (shift << kFractionBits)) << shift | missing;
  }
};

/// Folds a number of `kWidth` bits with a sign into 0, -1, 1, -2, ...
template <U32 kWidth>
KOKKOS_FORCEINLINE_FUNCTION U32 zigzag(U32 value) {
  const I32 extended = static_cast<I32>(value << (32 - kWidth)) >> (32 - kWidth);
  return (static_cast<U32>(extended) << 1) ^ static_cast<U32>(extended >> 31);
}

/// Modulo 2^32.
KOKKOS_FORCEINLINE_FUNCTION U32 unzigzag(U32 value) { return (value >> 1) ^ (0 - (value & 1)); }

/// Moves `mean`, which is in sixteenths, toward `value` by 2^-rate of the distance.
KOKKOS_FORCEINLINE_FUNCTION U32 followed(U32 mean, U32 value, U32 rate) {
  return mean + static_cast<U32>(static_cast<I32>(value * 16 - mean) >> rate);
}

}  // namespace tpczip::detail::ans
