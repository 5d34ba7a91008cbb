#pragma once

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
/// It calls before(index) ahead of each 32.
template <class Body, class Before>
KOKKOS_FORCEINLINE_FUNCTION void inWholeVectors(std::size_t begin, std::size_t end, const Body& body,
                                                const Before& before) {
  if (end >= begin + 32) {
    for (std::size_t first = begin; first < end; first += 32) {
      before(first);
      forExactly<32>(lesser(first, end - 32), body);
    }
  } else if (end >= begin + 16) {
    for (std::size_t first = begin; first < end; first += 16) forExactly<16>(lesser(first, end - 16), body);
  } else {
    for (std::size_t index = begin; index < end; ++index) body(index);
  }
}

template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void inWholeVectors(std::size_t begin, std::size_t end, const Body& body) {
  inWholeVectors(begin, end, body, [](std::size_t) {});
}

/// Keeps a loop of table look-ups scalar, where that is faster than gathers.
KOKKOS_FORCEINLINE_FUNCTION std::size_t keptScalar(std::size_t value) {
#ifndef TPCZIP_GPU
  asm("" : "+r"(value));
#endif
  return value;
}

}  // namespace tpczip::detail
