#pragma once

#include <Kokkos_Macros.hpp>

#include "support/back_end.hpp"
#include "support/testing_switches.hpp"

#if defined(__x86_64__) && !defined(TPCZIP_GPU)
#define TPCZIP_CHOOSE_AVX2
#endif

/// Promises that the iterations of the next loop touch no common memory, so that it can run in vector lanes.
#if defined(__GNUC__) && !defined(__clang__) && !defined(TPCZIP_GPU)
#define TPCZIP_INDEPENDENT _Pragma("GCC ivdep")
#define TPCZIP_PRAGMA(text) _Pragma(#text)
#define TPCZIP_UNROLL(count) TPCZIP_PRAGMA(GCC unroll count)
#else
#define TPCZIP_INDEPENDENT
#define TPCZIP_UNROLL(count)
#endif

namespace tpczip::detail {

#ifdef TPCZIP_CHOOSE_AVX2

inline bool hasWideVectors() {
  return !testingSwitches().baselineCpu && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

// Flattening inlines all that `work` calls, so the whole of it is compiled a second time, for AVX2.
template <class Work>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten, gnu::noinline]] void runWithAvx2(const Work& work) {
  work();
}

/// Runs `work`, compiled for the wider instructions if `wide`, which comes from hasWideVectors().
template <class Work>
void runVectorised(bool wide, const Work& work) {
  wide ? runWithAvx2(work) : work();
}

#else

inline bool hasWideVectors() { return false; }

template <class Work>
KOKKOS_INLINE_FUNCTION void runVectorised(bool /*wide*/, const Work& work) {
  work();
}

#endif

KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
  // The empty statement keeps GCC from dropping a function that does nothing but prefetch.
  KOKKOS_IF_ON_HOST((__builtin_prefetch(address); asm volatile("");))
}

}  // namespace tpczip::detail
