#pragma once

#include <cstring>

#include "execution/cpu.hpp"
#include "execution/integers.hpp"

// Loops in the forms that a compiler turns into vector instructions.
namespace tpczip::detail {

template <std::size_t kCount, class Body>
KOKKOS_FORCEINLINE_FUNCTION void forExactly(std::size_t first, const Body& body) {
  TPCZIP_INDEPENDENT
  for (std::size_t at = 0; at < kCount; ++at) body(first + at);
}

/// Calls body(index) from `begin` to `end`, in whole vectors even of bytes. The last vector overlaps the one before it,
/// rather than leaving a slow remainder, so `body` must give the same result if it is repeated.
template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void inWholeVectors(std::size_t begin, std::size_t end, const Body& body) {
  if (end >= begin + 32) {
    for (std::size_t first = begin; first < end; first += 32) forExactly<32>(lesser(first, end - 32), body);
  } else if (end >= begin + 16) {
    for (std::size_t first = begin; first < end; first += 16) forExactly<16>(lesser(first, end - 16), body);
  } else {
    for (std::size_t index = begin; index < end; ++index) body(index);
  }
}

/// Keeps a loop of table look-ups scalar, where that is faster than gathers.
KOKKOS_FORCEINLINE_FUNCTION std::size_t keptScalar(std::size_t value) {
#ifndef TPCZIP_GPU
  asm("" : "+r"(value));
#endif
  return value;
}

#if !defined(TPCZIP_GPU) && __has_builtin(__builtin_shufflevector)
#define TPCZIP_HAS_SHUFFLES
using FourWords = U32 __attribute__((vector_size(16)));

KOKKOS_FORCEINLINE_FUNCTION FourWords loadFour(const U32* from) {
  FourWords words;
  memcpy(&words, from, sizeof(words));
  return words;
}

KOKKOS_FORCEINLINE_FUNCTION void storeFour(U32* to, FourWords words) { memcpy(to, &words, sizeof(words)); }
#endif

/// Replaces each word by the sum of those up to it, or of those before it. It may change up to three words more.
template <bool kExclusive>
KOKKOS_FORCEINLINE_FUNCTION void sumInPlace(U32* words, std::size_t count) {
#ifdef TPCZIP_HAS_SHUFFLES
  FourWords carry{};
  for (std::size_t at = 0; at < count; at += 4) {
    const FourWords values = loadFour(words + at);
    const FourWords pairs = values + __builtin_shufflevector(FourWords{}, values, 3, 4, 5, 6);
    const FourWords sums = pairs + __builtin_shufflevector(FourWords{}, pairs, 2, 3, 4, 5);
    storeFour(words + at, carry + (kExclusive ? sums - values : sums));
    carry += __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
  }
#else
  U32 sum = 0;
  for (std::size_t at = 0; at < count; ++at) {
    sum += words[at];
    words[at] = kExclusive ? sum - words[at] : sum;
  }
#endif
}

/// Transposes 4 by 4 words, whose rows begin at rowAt(0) to rowAt(3). The stride is in words.
template <class RowAt>
KOKKOS_FORCEINLINE_FUNCTION void transposeFour(const RowAt& rowAt, U32* to, std::size_t toStride) {
#ifdef TPCZIP_HAS_SHUFFLES
  const FourWords rows[4] = {loadFour(rowAt(0)), loadFour(rowAt(1)), loadFour(rowAt(2)), loadFour(rowAt(3))};
  const FourWords upperLeft = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const FourWords upperRight = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const FourWords lowerLeft = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const FourWords lowerRight = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  storeFour(to, __builtin_shufflevector(upperLeft, lowerLeft, 0, 1, 4, 5));
  storeFour(to + toStride, __builtin_shufflevector(upperLeft, lowerLeft, 2, 3, 6, 7));
  storeFour(to + 2 * toStride, __builtin_shufflevector(upperRight, lowerRight, 0, 1, 4, 5));
  storeFour(to + 3 * toStride, __builtin_shufflevector(upperRight, lowerRight, 2, 3, 6, 7));
#else
  for (std::size_t index = 0; index < 16; ++index) to[index % 4 * toStride + index / 4] = rowAt(index / 4)[index % 4];
#endif
}

/// Both sizes are multiples of 4.
KOKKOS_FORCEINLINE_FUNCTION void transposeWords(const U32* from, std::size_t fromStride, U32* to, std::size_t toStride,
                                                std::size_t rows, std::size_t columns) {
  for (std::size_t row = 0; row < rows; row += 4) {
    for (std::size_t column = 0; column < columns; column += 4) {
      transposeFour([&](std::size_t at) { return from + (row + at) * fromStride + column; },
                    to + column * toStride + row, toStride);
    }
  }
}

}  // namespace tpczip::detail
