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

/// Makes what follows read `lanes` from memory. A compiler would extract each from a register, which is slower.
template <class Lanes>
KOKKOS_FORCEINLINE_FUNCTION void keepInMemory([[maybe_unused]] Lanes& lanes) {
#ifndef TPCZIP_GPU
  asm("" : "+m"(lanes));
#endif
}

/// Transposes 4 by 4 words. The strides are in words.
KOKKOS_FORCEINLINE_FUNCTION void transposeFour(const U32* from, std::size_t fromStride, U32* to, std::size_t toStride) {
#if !defined(TPCZIP_GPU) && __has_builtin(__builtin_shufflevector)
  using Four = U32 __attribute__((vector_size(16)));
  const auto row = [&](std::size_t index) {
    Four words;
    memcpy(&words, from + index * fromStride, sizeof(words));
    return words;
  };
  const auto setColumn = [&](std::size_t index, Four words) { memcpy(to + index * toStride, &words, sizeof(words)); };
  const Four upperLeft = __builtin_shufflevector(row(0), row(1), 0, 4, 1, 5);
  const Four upperRight = __builtin_shufflevector(row(0), row(1), 2, 6, 3, 7);
  const Four lowerLeft = __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5);
  const Four lowerRight = __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7);
  setColumn(0, __builtin_shufflevector(upperLeft, lowerLeft, 0, 1, 4, 5));
  setColumn(1, __builtin_shufflevector(upperLeft, lowerLeft, 2, 3, 6, 7));
  setColumn(2, __builtin_shufflevector(upperRight, lowerRight, 0, 1, 4, 5));
  setColumn(3, __builtin_shufflevector(upperRight, lowerRight, 2, 3, 6, 7));
#else
  for (std::size_t index = 0; index < 16; ++index)
    to[index % 4 * toStride + index / 4] = from[index / 4 * fromStride + index % 4];
#endif
}

/// Both sizes are multiples of 4.
KOKKOS_FORCEINLINE_FUNCTION void transposeWords(const U32* from, std::size_t fromStride, U32* to, std::size_t toStride,
                                                std::size_t rows, std::size_t columns) {
  for (std::size_t row = 0; row < rows; row += 4) {
    for (std::size_t column = 0; column < columns; column += 4) {
      transposeFour(from + row * fromStride + column, fromStride, to + column * toStride + row, toStride);
    }
  }
}

}  // namespace tpczip::detail
