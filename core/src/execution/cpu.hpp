#pragma once

#include <Kokkos_Macros.hpp>

#include "execution/back_end.hpp"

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

// GCC flattens a task by itself. Forcing it to inline as well would optimise the coder's model anew at each level.
#if defined(__clang__) || defined(TPCZIP_GPU)
#define TPCZIP_LANE_FUNCTION KOKKOS_FORCEINLINE_FUNCTION
#define TPCZIP_INLINE_LAMBDA __attribute__((always_inline))
#else
#define TPCZIP_LANE_FUNCTION inline
#define TPCZIP_INLINE_LAMBDA
#endif

namespace tpczip::detail {

KOKKOS_FORCEINLINE_FUNCTION void prefetch([[maybe_unused]] const void* address) {
  // The empty statement keeps GCC from dropping a function that does nothing but prefetch.
  KOKKOS_IF_ON_HOST((__builtin_prefetch(address); asm volatile("");))
}

}  // namespace tpczip::detail
