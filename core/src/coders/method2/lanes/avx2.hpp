#pragma once

#include <array>
#include <bit>

#include "coders/method2/lanes/pack.hpp"
#include "coders/method2/tables.hpp"
#include "execution/intrinsics.hpp"

// A block's lanes in two AVX2 vectors. team.hpp has the plain form of each step.
namespace tpczip::detail::ans::method2 {

struct Avx2Ops {
  using Part = U16 __attribute__((vector_size(32)));
  using SignedPart = I16 __attribute__((vector_size(32)));
  using Unaligned __attribute__((aligned(2))) = Part;

#define TPCZIP_OP(name, result)                                               \
  TPCZIP_WITH_AVX2 static void name(Part& to, const Part& x, const Part& y) { \
    const auto a = __m256i(x), b = __m256i(y);                                \
    to = Part(result);                                                        \
  }
  TPCZIP_OP(lowProduct, _mm256_mullo_epi16(a, b))
  TPCZIP_OP(highProduct, _mm256_mulhi_epu16(a, b))
  TPCZIP_OP(signedHighProduct, _mm256_mulhi_epi16(a, b))
  TPCZIP_OP(isLess, _mm256_cmpgt_epi16(b, a))
  TPCZIP_OP(isEqual, _mm256_cmpeq_epi16(a, b))
  TPCZIP_OP(least, _mm256_min_epi16(a, b))
  TPCZIP_OP(most, _mm256_max_epi16(a, b))
  TPCZIP_OP(shiftLeft, _mm256_mullo_epi16(a, powerOfTwo(b)))
  TPCZIP_OP(shiftRight,
            _mm256_blend_epi16(_mm256_srlv_epi32(evenLanes(a), evenLanes(b)), _mm256_srlv_epi32(a, oddLanes(b)), 0xAA))
#undef TPCZIP_OP

  TPCZIP_WITH_AVX2 static void fill(Part& to, U16 value) { to = Part{} + value; }
  TPCZIP_WITH_AVX2 static void fillPairs(Part& to, U32 pair) { to = Part(_mm256_set1_epi32(static_cast<int>(pair))); }

  /// From the bits of a float. The exponent's bias leaves -2 in the six bits that are kept, but for 0.
  TPCZIP_WITH_AVX2 static void logarithm(Part& to, const Part& x) {
    const auto a = __m256i(x);
    const __m256i even = _mm256_srli_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(evenLanes(a))), 13);
    const __m256i odd = _mm256_slli_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(oddLanes(a))), 3);
    const __m256i biased = _mm256_add_epi16(_mm256_blend_epi16(even, odd, 0xAA), _mm256_set1_epi16(2 << 10));
    to = Part(_mm256_andnot_si256(_mm256_cmpeq_epi16(a, _mm256_setzero_si256()), biased));
  }

  TPCZIP_WITH_AVX2 static void load(Part& to, const U8* entries) {
    to = Part(_mm256_cvtepu8_epi16(_mm_loadu_si128(reinterpret_cast<const __m128i*>(entries))));
  }
  TPCZIP_WITH_AVX2 static void load(Part& to, const U16* entries) { to = *reinterpret_cast<const Unaligned*>(entries); }
  TPCZIP_WITH_AVX2 static void store(U8* entries, const Part& a) {
    const auto bytes = __m256i(a & 0xFF);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(entries),
                     _mm_packus_epi16(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
  }
  TPCZIP_WITH_AVX2 static void store(U16* entries, const Part& a) { *reinterpret_cast<Unaligned*>(entries) = a; }
  TPCZIP_WITH_AVX2 static void split(Part& low, Part& high, const U32* entries) {
    const auto* const quads = reinterpret_cast<const __m128i*>(entries);
    const __m256i first = _mm256_loadu2_m128i(quads + 2, quads);
    const __m256i second = _mm256_loadu2_m128i(quads + 3, quads + 1);
    low = Part(_mm256_packus_epi32(evenLanes(first), evenLanes(second)));
    high = Part(_mm256_packus_epi32(oddLanes(first), oddLanes(second)));
  }
  TPCZIP_WITH_AVX2 static void join(U32* entries, const Part& low, const Part& high) {
    auto* const quads = reinterpret_cast<__m128i*>(entries);
    _mm256_storeu2_m128i(quads + 2, quads, _mm256_unpacklo_epi16(__m256i(low), __m256i(high)));
    _mm256_storeu2_m128i(quads + 3, quads + 1, _mm256_unpackhi_epi16(__m256i(low), __m256i(high)));
  }

  TPCZIP_WITH_AVX2 static __m256i evenLanes(__m256i a) { return _mm256_and_si256(a, _mm256_set1_epi32(0xFFFF)); }
  TPCZIP_WITH_AVX2 static __m256i oddLanes(__m256i a) { return _mm256_srli_epi32(a, 16); }

  /// Each byte looks up its own bit. A negative index gives 0.
  TPCZIP_WITH_AVX2 static __m256i powerOfTwo(__m256i bits) {
    const __m256i both = _mm256_or_si256(bits, _mm256_slli_epi16(bits, 8));
    return _mm256_shuffle_epi8(_mm256_set_epi64x(0, 0x8040201008040201ULL, 0, 0x8040201008040201ULL),
                               _mm256_add_epi8(both, _mm256_set1_epi16(static_cast<I16>(0xF870))));
  }
};

/// For each set of 8 lanes, the byte shuffle that spreads words over them, or that gathers theirs at a vector's end.
template <bool kSpreads>
alignas(64) inline constexpr auto kWordShuffles = [] {
  std::array<std::array<U16, 8>, 256> shuffles{};
  for (U32 lanes = 0; lanes < 256; ++lanes) {
    U32 word = kSpreads ? 0 : 8 - std::popcount(lanes);
    shuffles[lanes].fill(0xFFFF);
    for (U32 lane = 0; lane < 8; ++lane) {
      if ((lanes >> lane & 1) == 0) continue;
      shuffles[lanes][kSpreads ? lane : word] = static_cast<U16>(0x0100 + 0x0202 * (kSpreads ? word : lane));
      ++word;
    }
  }
  return shuffles;
}();

TPCZIP_WITH_AVX2 inline __m128i loadEight(const U16* words) {
  return _mm_loadu_si128(reinterpret_cast<const __m128i*>(words));
}

/// The entries for every second index. Loads and blends beat a gather on most processors.
TPCZIP_WITH_AVX2 inline __m256i eightSlots(const U32* table, const U16* indices) {
  const auto at = [&](std::size_t lane) { return reinterpret_cast<const float*>(table) + indices[2 * lane]; };
  const __m256 first = _mm256_blend_ps(_mm256_broadcast_ss(at(0)), _mm256_broadcast_ss(at(1)), 0xAA);
  const __m256 second = _mm256_blend_ps(_mm256_broadcast_ss(at(2)), _mm256_broadcast_ss(at(3)), 0xAA);
  const __m256 third = _mm256_blend_ps(_mm256_broadcast_ss(at(4)), _mm256_broadcast_ss(at(5)), 0xAA);
  const __m256 fourth = _mm256_blend_ps(_mm256_broadcast_ss(at(6)), _mm256_broadcast_ss(at(7)), 0xAA);
  return _mm256_castps_si256(
      _mm256_blend_ps(_mm256_blend_ps(first, second, 0xCC), _mm256_blend_ps(third, fourth, 0xCC), 0xF0));
}

/// The codes of lanes 0, 1, 4 and 5, which is the order that unpacking gives.
TPCZIP_WITH_AVX2 inline __m256i fourCodes(const SymbolCode* table, const U16* indices) {
  const auto* const codes = reinterpret_cast<const double*>(table);
  const __m256d low =
      _mm256_blend_pd(_mm256_broadcast_sd(codes + indices[0]), _mm256_broadcast_sd(codes + indices[1]), 2);
  const __m256d high =
      _mm256_blend_pd(_mm256_broadcast_sd(codes + indices[4]), _mm256_broadcast_sd(codes + indices[5]), 8);
  return _mm256_castpd_si256(_mm256_blend_pd(low, high, 12));
}

class Avx2Encoder {
 public:
  using Numbers = Pack<Avx2Ops, 0, 1>;

  TPCZIP_WITH_AVX2 Avx2Encoder() {
    for (__m256i& state : states_) state = _mm256_set1_epi32(1 << 16);
  }

  TPCZIP_WITH_AVX2 void put(const SymbolCode* table, const Numbers& indices, int slotBits, U16*& cursor) {
    const auto* const index = reinterpret_cast<const U16*>(indices.parts);
    __m256i low[4], high[4], ranges[4];
    for (std::size_t at = 0; at < 4; ++at) {
      low[at] = fourCodes(table, index + 8 * at);
      high[at] = fourCodes(table, index + 8 * at + 2);
      ranges[at] = upperHalves(low[at], high[at]);
    }
    const __m256i escapeBit = _mm256_set1_epi32(1 << SymbolCode::kEscapeBit);
    if (_mm256_testz_si256(ranges[0] | ranges[1] | ranges[2] | ranges[3], escapeBit) == 0) [[unlikely]] {
      for (std::size_t at = 4; at-- > 0;) {
        const __m256i escapes = _mm256_cmpeq_epi32(ranges[at] & escapeBit, escapeBit);
        putBits(states_[at], escapes & upperHalves(low[at] << 32, high[at] << 32) & _mm256_set1_epi32(0xFF),
                escapes & _mm256_set1_epi32(8), cursor);
      }
    }
    slotBits == 9 ? putCodes<9>(low, high, ranges, cursor) : putCodes<10>(low, high, ranges, cursor);
  }

  TPCZIP_WITH_AVX2 void putBits(const Numbers& values, const Numbers& counts, U16*& cursor) {
    for (std::size_t at = 4; at-- > 0;) putBits(states_[at], widened(values, at), widened(counts, at), cursor);
  }

  TPCZIP_WITH_AVX2 void flush(U16*& cursor) {
    for (std::size_t at = 8; at-- > 0;) states_[at % 4] = shed(states_[at % 4], _mm256_set1_epi32(-1), cursor);
  }

 private:
#define TPCZIP_HAS_SHIFTS(name, contexts, slotBits, column) static_assert((slotBits) == 9 || (slotBits) == 10);
  TPCZIP_FIELDS(TPCZIP_HAS_SHIFTS)
#undef TPCZIP_HAS_SHIFTS

  /// A shift by a constant is twice as fast on some processors.
  template <int kBits>
  TPCZIP_WITH_AVX2 void putCodes(const __m256i* low, const __m256i* high, const __m256i* ranges, U16*& cursor) {
    __m256i full[4];
    for (std::size_t at = 4; at-- > 0;) {
      const __m256i limit = _mm256_slli_epi32(ranges[at], 32 - kBits);
      full[at] = _mm256_cmpeq_epi32(_mm256_min_epu32(states_[at], limit), limit);
    }
    for (std::size_t at = 4; at-- > 0;) states_[at] = shed(states_[at], full[at], cursor);
    for (std::size_t at = 4; at-- > 0;) {
      const __m256i state = states_[at];
      const __m256i quotient = upperHalves(_mm256_mul_epu32(low[at], _mm256_unpacklo_epi32(state, state)),
                                           _mm256_mul_epu32(high[at], _mm256_unpackhi_epi32(state, state)));
      const __m256i rest = Avx2Ops::evenLanes(_mm256_sub_epi16(state, _mm256_mullo_epi16(quotient, ranges[at])));
      // If the quotient was one too small, the excess is the true rest. Else it is negative.
      const __m256i excess = _mm256_sub_epi16(rest, ranges[at]);
      const __m256i carried = _mm256_min_epu16(rest, excess) | (~excess & _mm256_set1_epi32(1 << kBits));
      states_[at] =
          _mm256_add_epi32(_mm256_slli_epi32(quotient, kBits) | _mm256_srli_epi32(ranges[at], 32 - kBits), carried);
    }
  }

  TPCZIP_WITH_AVX2 static U32 signs(__m256i words) {
    return static_cast<U32>(_mm256_movemask_ps(_mm256_castsi256_ps(words)));
  }

  TPCZIP_WITH_AVX2 static __m256i upperHalves(__m256i first, __m256i second) {
    return _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(first), _mm256_castsi256_ps(second), 0xDD));
  }

  TPCZIP_WITH_AVX2 static __m256i widened(const Numbers& numbers, std::size_t quarter) {
    return _mm256_cvtepu16_epi32(loadEight(reinterpret_cast<const U16*>(numbers.parts) + 8 * quarter));
  }

  /// Writes the low words of the `full` states, and gives what is left. It overwrites up to 8 words before them.
  TPCZIP_WITH_AVX2 static __m256i shed(__m256i states, __m256i full, U16*& cursor) {
    const __m256i low = Avx2Ops::evenLanes(states);
    const __m128i words = _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
    const U32 lanes = signs(full);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(cursor - 8),
                     _mm_shuffle_epi8(words, loadEight(kWordShuffles<false>[lanes].data())));
    cursor -= std::popcount(lanes);
    return __m256i(_mm256_blendv_ps(__m256(states), __m256(_mm256_srli_epi32(states, 16)), __m256(full)));
  }

  TPCZIP_WITH_AVX2 static void putBits(__m256i& states, __m256i values, __m256i counts, U16*& cursor) {
    const __m256i top = _mm256_srlv_epi32(states, _mm256_sub_epi32(_mm256_set1_epi32(32), counts));
    states = _mm256_sllv_epi32(shed(states, _mm256_cmpgt_epi32(top, _mm256_setzero_si256()), cursor), counts) | values;
  }

  __m256i states_[4];
};

struct Avx2Lanes {
  using Numbers = Pack<Avx2Ops, 0, 1>;
  using Encoder = Avx2Encoder;
  using Part = Avx2Ops::Part;

  TPCZIP_WITH_AVX2 static bool any(const Numbers& mask) {
    return _mm256_movemask_epi8(__m256i(mask.parts[0] | mask.parts[1])) != 0;
  }

  TPCZIP_WITH_AVX2 static void lookUp(const U32* table, const Numbers& indices, Numbers& low, Numbers& high) {
    const auto* const index = reinterpret_cast<const U16*>(indices.parts);
    for (std::size_t at = 0; at < 2; ++at) {
      const __m256i even = eightSlots(table, index + 16 * at);
      const __m256i odd = eightSlots(table, index + 16 * at + 1);
      low.parts[at] = Part(_mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), 0xAA));
      high.parts[at] = Part(_mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, 0xAA));
    }
  }

  TPCZIP_WITH_AVX2 static U32 takeWords(const U16* words, const Numbers& mask, Numbers& to) {
    // Packing leaves the quarters in the order 0, 2, 1, 3.
    const auto lanes =
        static_cast<U32>(_mm256_movemask_epi8(_mm256_packs_epi16(__m256i(mask.parts[0]), __m256i(mask.parts[1]))));
    const U16* next = words;
    for (std::size_t at = 0; at < 2; ++at) {
      const U32 first = lanes >> (8 * at) & 0xFF;
      const U32 second = lanes >> (8 * at + 16) & 0xFF;
      const __m256i spread =
          _mm256_shuffle_epi8(_mm256_set_m128i(loadEight(next + std::popcount(first)), loadEight(next)),
                              _mm256_set_m128i(loadEight(kWordShuffles<true>[second].data()),
                                               loadEight(kWordShuffles<true>[first].data())));
      to.parts[at] = Part(spread | _mm256_andnot_si256(__m256i(mask.parts[at]), __m256i(to.parts[at])));
      next += std::popcount(lanes & 0x00FF00FF);
    }
    return static_cast<U32>(std::popcount(lanes));
  }
};

/// Turns 16 rows of 8 words into 8 rows of 16.
TPCZIP_WITH_AVX2 inline void transposeSixteen(const U16* from, std::size_t fromStride, U16* to, std::size_t toStride) {
  __m256i rows[8];
  for (std::size_t row = 0; row < 8; ++row)
    rows[row] = _mm256_set_m128i(loadEight(from + (row + 8) * fromStride), loadEight(from + row * fromStride));
  for (int round = 0; round < 3; ++round) {
    __m256i mixed[8];
    for (std::size_t row = 0; row < 4; ++row) {
      mixed[2 * row] = _mm256_unpacklo_epi16(rows[row], rows[row + 4]);
      mixed[2 * row + 1] = _mm256_unpackhi_epi16(rows[row], rows[row + 4]);
    }
    for (std::size_t row = 0; row < 8; ++row) rows[row] = mixed[row];
  }
  for (std::size_t row = 0; row < 8; ++row)
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + row * toStride), rows[row]);
}

}  // namespace tpczip::detail::ans::method2
