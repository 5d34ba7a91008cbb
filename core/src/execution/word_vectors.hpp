#pragma once

#include <array>
#include <bit>
#include <cstring>

#include "execution/cpu.hpp"
#include "execution/integers.hpp"

#ifdef TPCZIP_CHOOSE_VECTORS
#include "execution/intrinsics.hpp"
#endif

// What a compiler's vectors of 32-bit words lack, for each width. Vectors are only ever passed by reference, since
// their callers are not compiled for these instructions until they are inlined. A quad is four words in a row.
//   order(a, b)                leaves the lesser of each lane in a, and the greater in b
//   signs(words)               the top bit of each lane
//   loadQuads, storeQuads      the vector's k-th quad lies at quadAt(4 * k)
//   list(lanes, first, to)     writes first + lane for each bit of `lanes`, and anything in the rest of a vector
namespace tpczip::detail {

template <std::size_t kLanes>
struct WordVector;

#if !defined(TPCZIP_GPU) && __has_builtin(__builtin_shufflevector)
#define TPCZIP_HAS_SHUFFLES

/// For each set of lanes, their numbers.
template <std::size_t kLanes>
inline constexpr auto kLaneLists = [] {
  std::array<std::array<U32, kLanes>, 1 << kLanes> lists{};
  for (U32 lanes = 0; lanes < lists.size(); ++lanes) {
    for (U32 left = lanes, rank = 0; left != 0; left &= left - 1) lists[lanes][rank++] = std::countr_zero(left);
  }
  return lists;
}();

template <>
struct WordVector<4> {
  using Type = U32 __attribute__((vector_size(16)));

  static void order(Type& a, Type& b) {
    const Type least = b < a ? b : a;
    b = b < a ? a : b;
    a = least;
  }
  static U32 signs(const Type& words) {
    const Type bits = words >> Type{31, 30, 29, 28} & Type{1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
  }
  template <class QuadAt>
  static void loadQuads(Type& words, const QuadAt& quadAt) {
    memcpy(&words, quadAt(0), sizeof(words));
  }
  template <class QuadAt>
  static void storeQuads(const Type& words, const QuadAt& quadAt) {
    memcpy(quadAt(0), &words, sizeof(words));
  }
  static void list(U32 lanes, U32 first, U32* to) {
    for (std::size_t at = 0; at < 4; ++at) to[at] = first + kLaneLists<4>[lanes][at];
  }
};

#ifdef TPCZIP_CHOOSE_VECTORS

template <>
struct WordVector<8> {
  using Type = U32 __attribute__((vector_size(32)));

  TPCZIP_WITH_AVX2 static void order(Type& a, Type& b) {
    const __m256i least = _mm256_min_epu32(__m256i(a), __m256i(b));
    b = Type(_mm256_max_epu32(__m256i(a), __m256i(b)));
    a = Type(least);
  }
  TPCZIP_WITH_AVX2 static U32 signs(const Type& words) { return static_cast<U32>(_mm256_movemask_ps(__m256(words))); }
  template <class QuadAt>
  TPCZIP_WITH_AVX2 static void loadQuads(Type& words, const QuadAt& quadAt) {
    words = Type(
        _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(quadAt(4)), reinterpret_cast<const __m128i*>(quadAt(0))));
  }
  template <class QuadAt>
  TPCZIP_WITH_AVX2 static void storeQuads(const Type& words, const QuadAt& quadAt) {
    _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(quadAt(4)), reinterpret_cast<__m128i*>(quadAt(0)), __m256i(words));
  }
  TPCZIP_WITH_AVX2 static void list(U32 lanes, U32 first, U32* to) {
    const __m256i numbers = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kLaneLists<8>[lanes].data()));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), __m256i(Type(numbers) + first));
  }
};

template <>
struct WordVector<16> {
  using Type = U32 __attribute__((vector_size(64)));

  TPCZIP_WITH_AVX512 static void order(Type& a, Type& b) {
    const __m512i least = _mm512_min_epu32(__m512i(a), __m512i(b));
    b = Type(_mm512_max_epu32(__m512i(a), __m512i(b)));
    a = Type(least);
  }
  TPCZIP_WITH_AVX512 static U32 signs(const Type& words) { return _mm512_movepi32_mask(__m512i(words)); }
  template <class QuadAt>
  TPCZIP_WITH_AVX512 static void loadQuads(Type& words, const QuadAt& quadAt) {
    __m512i all = _mm512_castsi128_si512(_mm_loadu_epi32(quadAt(0)));
    all = _mm512_inserti32x4(all, _mm_loadu_epi32(quadAt(4)), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_epi32(quadAt(8)), 2);
    words = Type(_mm512_inserti32x4(all, _mm_loadu_epi32(quadAt(12)), 3));
  }
  template <class QuadAt>
  TPCZIP_WITH_AVX512 static void storeQuads(const Type& words, const QuadAt& quadAt) {
    _mm_storeu_epi32(quadAt(0), _mm512_castsi512_si128(__m512i(words)));
    _mm_storeu_epi32(quadAt(4), _mm512_extracti32x4_epi32(__m512i(words), 1));
    _mm_storeu_epi32(quadAt(8), _mm512_extracti32x4_epi32(__m512i(words), 2));
    _mm_storeu_epi32(quadAt(12), _mm512_extracti32x4_epi32(__m512i(words), 3));
  }
  TPCZIP_WITH_AVX512 static void list(U32 lanes, U32 first, U32* to) {
    const Type numbers = Type{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + first;
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(static_cast<__mmask16>(lanes), __m512i(numbers)));
  }
};

#endif
#endif

}  // namespace tpczip::detail
