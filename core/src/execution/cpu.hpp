#pragma once

#include <Kokkos_Macros.hpp>

#include "execution/back_end.hpp"
#include "tpczip/internal/testing_switches.hpp"

#if defined(__x86_64__) && !defined(TPCZIP_GPU)
#define TPCZIP_CHOOSE_VECTORS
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

/// A GPU cannot index its registers, so an array stays in them only if the loops over it are unrolled.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define TPCZIP_UNROLL_ON_GPU _Pragma("unroll")
#else
#define TPCZIP_UNROLL_ON_GPU
#endif

namespace tpczip::detail {

/// The instruction sets that the `host` kernels are compiled for.
enum class Vectors { baseline, avx2, avx512 };

#ifdef TPCZIP_CHOOSE_VECTORS

#define TPCZIP_AVX512 "avx512f,avx512vl,avx512bw,avx512dq,avx512vbmi2"
// A function with one of these may use that instruction set. Call it only within runWithAvx2 or runWithAvx512.
#define TPCZIP_WITH_AVX2 [[gnu::target("avx2,popcnt")]]
#define TPCZIP_WITH_AVX512 [[gnu::target(TPCZIP_AVX512 ",popcnt")]]

inline Vectors widestVectors() {
  const int mostBits = testingSwitches().mostVectorBits;
  if (mostBits == 128 || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return Vectors::baseline;
  // VBMI2 marks the processors from Ice Lake and Zen 4 on. Earlier ones lower their clock for AVX-512.
  const bool hasAvx512 = __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
                         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return mostBits != 256 && hasAvx512 ? Vectors::avx512 : Vectors::avx2;
}

// Flattening inlines all that `work` calls, so the whole of it is compiled once more for each instruction set. With
// sanitizers that takes minutes, and checks the same source again.
#ifdef __SANITIZE_ADDRESS__
#define TPCZIP_FLATTEN
#else
#define TPCZIP_FLATTEN [[gnu::flatten]]
#endif

template <class Work>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::noinline]] TPCZIP_FLATTEN void runWithAvx2(const Work& work) {
  work();
}

template <class Work>
[[gnu::target(TPCZIP_AVX512 ",bmi,bmi2,popcnt"), gnu::noinline]] TPCZIP_FLATTEN void runWithAvx512(const Work& work) {
  work();
}

/// Runs `work`, compiled for `vectors`, which come from widestVectors().
template <class Work>
void runVectorised(Vectors vectors, const Work& work) {
  if (vectors == Vectors::avx512) return runWithAvx512(work);
  if (vectors == Vectors::avx2) return runWithAvx2(work);
  work();
}

#else

inline Vectors widestVectors() { return Vectors::baseline; }

template <class Work>
KOKKOS_INLINE_FUNCTION void runVectorised(Vectors /*vectors*/, const Work& work) {
  work();
}

#endif

KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
  // The empty statement keeps GCC from dropping a function that does nothing but prefetch.
  KOKKOS_IF_ON_HOST((__builtin_prefetch(address); asm volatile("");))
}

}  // namespace tpczip::detail
