#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

namespace tpczip::detail {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using I16 = std::int16_t;
using I32 = std::int32_t;
using I64 = std::int64_t;

inline constexpr U32 kNoIndex = 0xFFFFFFFF;

// These take values, not references as std::min does, so that device code can pass them constants.

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T clamped(T value, T lowest, T highest) {
  return lesser(greater(value, lowest), highest);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T divideUp(T count, T groupSize) {
  return (count + groupSize - 1) / groupSize;
}

/// `count` is below 32.
KOKKOS_FORCEINLINE_FUNCTION constexpr U32 lowBits(U32 value, U32 count) { return value - ((value >> count) << count); }

/// One round of the hashes. It is one-to-one for an odd factor.
KOKKOS_FORCEINLINE_FUNCTION constexpr U32 mixBits(U32 value, U32 factor) {
  const U32 product = value * factor;
  return product ^ (product >> 15);
}

}  // namespace tpczip::detail
