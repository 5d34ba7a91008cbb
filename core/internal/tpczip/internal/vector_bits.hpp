#pragma once

#include "tpczip/internal/testing_switches.hpp"

namespace tpczip::detail {

/// The widest vectors to use. Highway's own choice needs its shared library, which takes milliseconds to load.
inline int widestVectorBits() {
#if defined(__x86_64__) && !defined(__CUDACC__) && !defined(__HIP__) && !defined(SYCL_LANGUAGE_VERSION)
  const int mostBits = testingSwitches().mostVectorBits;
  const bool hasAvx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  if (mostBits == 128 || !hasAvx2) return 128;
  // VBMI2 marks the processors from Ice Lake and Zen 4 on. Earlier ones lower their clock for AVX-512.
  const bool hasAvx512 = __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") &&
                         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return mostBits != 256 && hasAvx512 ? 512 : 256;
#else
  return 128;
#endif
}

}  // namespace tpczip::detail
