#pragma once

#include <Kokkos_Macros.hpp>
#include <cfenv>
#include <cfloat>

// Single precision in which each operation is rounded on its own, to nearest. On a CPU, and under Clang on a GPU, the
// flags that cmake/ExactFloat.cmake gives to a source file see to that. nvcc is told by instructions that it may not
// change.
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    FLT_EVAL_METHOD != 0
#error "This file needs exact arithmetic: list it in tpczip_exact_float()."
#endif

namespace tpczip::detail {

/// While it lives, this thread rounds to nearest and keeps subnormal numbers, which a program that was linked with
/// -ffast-math does not.
class StandardFloatMode {
 public:
  KOKKOS_FUNCTION StandardFloatMode() { KOKKOS_IF_ON_HOST((std::fegetenv(&before_); std::fesetenv(FE_DFL_ENV);)) }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  KOKKOS_FUNCTION ~StandardFloatMode() { KOKKOS_IF_ON_HOST((std::fesetenv(&before_);)) }

 private:
  [[maybe_unused]] std::fenv_t before_;
};

#ifdef __NVCC__

#ifdef __CUDA_ARCH__
#define TPCZIP_ROUNDED(symbol, instruction) asm(instruction ".rn.f32 %0, %0, %1;" : "+f"(a.value_) : "f"(b.value_))
#else
#define TPCZIP_ROUNDED(symbol, instruction) a.value_ = a.value_ symbol b.value_
#endif
#define TPCZIP_OPERATION(symbol, instruction)                               \
  friend KOKKOS_FORCEINLINE_FUNCTION Real operator symbol(Real a, Real b) { \
    TPCZIP_ROUNDED(symbol, instruction);                                    \
    return a;                                                               \
  }
#define TPCZIP_COMPARISON(symbol) \
  friend KOKKOS_FORCEINLINE_FUNCTION bool operator symbol(Real a, Real b) { return a.value_ symbol b.value_; }

class Real {
 public:
  Real() = default;
  KOKKOS_FORCEINLINE_FUNCTION constexpr Real(float value) : value_(value) {}
  KOKKOS_FORCEINLINE_FUNCTION constexpr explicit operator float() const { return value_; }

  TPCZIP_OPERATION(+, "add")
  TPCZIP_OPERATION(-, "sub")
  TPCZIP_OPERATION(*, "mul")
  TPCZIP_OPERATION(/, "div")
  TPCZIP_COMPARISON(<)
  TPCZIP_COMPARISON(>)
  TPCZIP_COMPARISON(>=)
  TPCZIP_COMPARISON(==)

  friend KOKKOS_FORCEINLINE_FUNCTION Real operator-(Real a) { return a * -1.0F; }
  friend KOKKOS_FORCEINLINE_FUNCTION Real magnitude(Real a) { return a < 0.0F ? -a : a; }
  friend KOKKOS_FORCEINLINE_FUNCTION Real squareRoot(Real a) {
#ifdef __CUDA_ARCH__
    asm("sqrt.rn.f32 %0, %0;" : "+f"(a.value_));
    return a;
#else
    return __builtin_sqrtf(a.value_);
#endif
  }

 private:
  float value_;
};

#undef TPCZIP_ROUNDED
#undef TPCZIP_OPERATION
#undef TPCZIP_COMPARISON

#else

using Real = float;

// Built-ins, since the linker may take an inline function of a library from a file with other flags.
KOKKOS_FORCEINLINE_FUNCTION Real magnitude(Real a) { return __builtin_fabsf(a); }
KOKKOS_FORCEINLINE_FUNCTION Real squareRoot(Real a) { return __builtin_sqrtf(a); }

#endif

}  // namespace tpczip::detail
