#pragma once

#include "tpczip/internal/vector_bits.hpp"
#include "vectors/plain.hpp"

// The one layer of vector instructions. A kernel is a template over a class W with the operations of PlainVectors.
// Highway compiles that class once for each width, from the files *_inl.hpp.
//
// A kernel gets W's instructions only when `withVectors` inlines it. So vectors go in and out of W by reference, and
// with GCC a function that calls W must not be forced inline, or W's operations stay calls.

#ifndef TPCZIP_GPU

// Fused multiplications would make floats depend on the width.
#define HWY_DISABLE_BMI2_FMA
#define HWY_DISABLE_F16C
#define HWY_DISABLE_PCLMUL_AES
#ifdef __x86_64__
#define HWY_BASELINE_TARGETS HWY_SSE4
#define HWY_DISABLED_TARGETS ~(HWY_SSE4 | HWY_AVX2 | HWY_AVX3)
#else
// A vector of unknown length cannot be a member of a class.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE_256 | HWY_SVE2 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif

// Flattening inlines all that a kernel calls, so the whole of it is compiled once for each width. With sanitizers that
// takes minutes, and checks the same source again.
#ifdef __SANITIZE_ADDRESS__
#define TPCZIP_FLATTEN
#else
#define TPCZIP_FLATTEN [[gnu::flatten]]
#endif

#include <array>
#include <bit>
#include <type_traits>
#include <utility>

#include "vectors/lane_tables.hpp"

// GCC 12 warns about the undefined operands in its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#define HWY_TARGET_INCLUDE "vectors/width_inl.hpp"
#include <hwy/foreach_target.h>
#include HWY_TARGET_INCLUDE
#pragma GCC diagnostic pop

#endif

namespace tpczip::detail {

#ifdef TPCZIP_GPU
using NarrowestVectors = PlainVectors;
#else
using NarrowestVectors = HWY_NAMESPACE::Vectors;
#endif

/// Calls work(W{}), compiled for the vectors of `bits`, which come from widestVectorBits().
template <class Work>
KOKKOS_INLINE_FUNCTION void withVectors([[maybe_unused]] int bits, const Work& work) {
#ifdef TPCZIP_GPU
  work(PlainVectors{});
#else
#ifdef __x86_64__
  if (bits == 512) return N_AVX3::run(work);
  if (bits == 256) return N_AVX2::run(work);
#endif
  HWY_NAMESPACE::run(work);
#endif
}

}  // namespace tpczip::detail
