#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>

namespace tpczip::detail {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using I32 = std::int32_t;
using I64 = std::int64_t;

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

/// The segment that holds `index`, of `count` segments that begin at `starts`. Empty segments hold nothing.
KOKKOS_INLINE_FUNCTION U32 segmentOf(const U32* starts, U32 count, U32 index) {
  U32 first = 0;
  while (count > 1) {
    const U32 half = count / 2;
    first += starts[first + half] <= index ? half : 0;
    count -= half;
  }
  return first;
}

}  // namespace tpczip::detail
