#pragma once

#include "coders/method2/lanes/avx2.hpp"

// A block's lanes in one AVX-512 vector. team.hpp has the plain form of each step.
namespace tpczip::detail::ans::method2 {

struct Avx512Ops {
  using Part = U16 __attribute__((vector_size(64)));
  using SignedPart = I16 __attribute__((vector_size(64)));
  using Unaligned __attribute__((aligned(2))) = Part;
  static constexpr Part kLaneNumbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                        16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  static constexpr __mmask32 kOddLanes = 0xAAAAAAAA;

#define TPCZIP_OP(name, result)                                                 \
  TPCZIP_WITH_AVX512 static void name(Part& to, const Part& x, const Part& y) { \
    const auto a = __m512i(x), b = __m512i(y);                                  \
    to = Part(result);                                                          \
  }
  TPCZIP_OP(lowProduct, _mm512_mullo_epi16(a, b))
  TPCZIP_OP(highProduct, _mm512_mulhi_epu16(a, b))
  TPCZIP_OP(signedHighProduct, _mm512_mulhi_epi16(a, b))
  TPCZIP_OP(isLess, SignedPart(a) < SignedPart(b))
  TPCZIP_OP(isEqual, Part(a) == Part(b))
  TPCZIP_OP(least, _mm512_min_epi16(a, b))
  TPCZIP_OP(most, _mm512_max_epi16(a, b))
  TPCZIP_OP(shiftLeft, _mm512_sllv_epi16(a, b))
  TPCZIP_OP(shiftRight, _mm512_srlv_epi16(a, b))
#undef TPCZIP_OP

  TPCZIP_WITH_AVX512 static void fill(Part& to, U16 value) { to = Part{} + value; }
  TPCZIP_WITH_AVX512 static void fillPairs(Part& to, U32 pair) { to = Part(_mm512_set1_epi32(static_cast<int>(pair))); }

  TPCZIP_WITH_AVX512 static void logarithm(Part& to, const Part& x) {
    const auto a = __m512i(x);
    const __m512i even = _mm512_srli_epi32(_mm512_castps_si512(_mm512_cvtepi32_ps(evenLanes(a))), 13);
    const __m512i odd = _mm512_slli_epi32(_mm512_castps_si512(_mm512_cvtepi32_ps(_mm512_srli_epi32(a, 16))), 3);
    const __m512i both = _mm512_mask_blend_epi16(kOddLanes, even, odd);
    to = Part(_mm512_maskz_add_epi16(_mm512_test_epi16_mask(a, a), both, _mm512_set1_epi16(2 << 10)));
  }

  TPCZIP_WITH_AVX512 static void load(Part& to, const U8* entries) {
    to = Part(_mm512_cvtepu8_epi16(_mm256_loadu_epi8(entries)));
  }
  TPCZIP_WITH_AVX512 static void load(Part& to, const U16* entries) {
    to = *reinterpret_cast<const Unaligned*>(entries);
  }
  TPCZIP_WITH_AVX512 static void store(U8* entries, const Part& a) {
    _mm256_storeu_epi8(entries, _mm512_cvtepi16_epi8(__m512i(a)));
  }
  TPCZIP_WITH_AVX512 static void store(U16* entries, const Part& a) { *reinterpret_cast<Unaligned*>(entries) = a; }
  TPCZIP_WITH_AVX512 static void split(Part& low, Part& high, const U32* entries) {
    const __m512i first = _mm512_loadu_si512(entries);
    const __m512i second = _mm512_loadu_si512(entries + 16);
    low = Part(_mm512_permutex2var_epi16(first, __m512i(kLaneNumbers * 2), second));
    high = Part(_mm512_permutex2var_epi16(first, __m512i(kLaneNumbers * 2 + 1), second));
  }
  TPCZIP_WITH_AVX512 static void join(U32* entries, const Part& low, const Part& high) {
    const Part zipped = kLaneNumbers / 2 + kLaneNumbers % 2 * 32;
    _mm512_storeu_si512(entries, _mm512_permutex2var_epi16(__m512i(low), __m512i(zipped), __m512i(high)));
    _mm512_storeu_si512(entries + 16, _mm512_permutex2var_epi16(__m512i(low), __m512i(zipped + 16), __m512i(high)));
  }

  TPCZIP_WITH_AVX512 static __m512i evenLanes(__m512i a) { return a & _mm512_set1_epi32(0xFFFF); }
  TPCZIP_WITH_AVX512 static __m512i joined(__m256i low, __m256i high) {
    return _mm512_inserti32x8(_mm512_castsi256_si512(low), high, 1);
  }
};

/// What depends on a table's size, in memory, from where a vector loads it without a shuffle.
struct alignas(16) SlotScale {
  int bits, otherBits, slots;
};
inline constexpr auto kSlotScales = [] {
  std::array<SlotScale, SlotCode::kValueBits + 1> scales{};
  for (int bits = 1; bits <= SlotCode::kValueBits; ++bits) scales[bits] = {bits, 32 - bits, 1 << bits};
  return scales;
}();

class Avx512Encoder {
 public:
  using Numbers = Pack<Avx512Ops, 0>;

  TPCZIP_WITH_AVX512 Avx512Encoder() {
    for (__m512i& state : states_) state = _mm512_set1_epi32(1 << 16);
  }

  TPCZIP_WITH_AVX512 void put(const SymbolCode* table, const Numbers& indices, int slotBits, U16*& cursor) {
    __m512i low[2], high[2], ranges[2];
    for (std::size_t at = 0; at < 2; ++at) {
      const U16* const index = reinterpret_cast<const U16*>(indices.parts) + 16 * at;
      low[at] = Avx512Ops::joined(fourCodes(table, index), fourCodes(table, index + 8));
      high[at] = Avx512Ops::joined(fourCodes(table, index + 2), fourCodes(table, index + 10));
      ranges[at] = upperHalves(low[at], high[at]);
    }
    if (_mm512_test_epi32_mask(ranges[0] | ranges[1], _mm512_set1_epi32(1 << SymbolCode::kEscapeBit)) != 0)
        [[unlikely]] {
      __m512i symbols[2], counts[2];
      for (std::size_t at = 0; at < 2; ++at) {
        const __mmask16 escapes = _mm512_test_epi32_mask(ranges[at], _mm512_set1_epi32(1 << SymbolCode::kEscapeBit));
        symbols[at] =
            _mm512_maskz_and_epi32(escapes, upperHalves(low[at] << 32, high[at] << 32), _mm512_set1_epi32(0xFF));
        counts[at] = _mm512_maskz_set1_epi32(escapes, 8);
      }
      putBits(symbols[0], symbols[1], counts[0], counts[1], cursor);
    }
    const SlotScale& scale = kSlotScales[slotBits];
    // Dividing need not wait for the shedding: the quotient can shed the same bits.
    __m512i quotients[2];
    __mmask16 full[2];
    for (std::size_t at = 0; at < 2; ++at) {
      const __m512i state = states_[at];
      full[at] = _mm512_cmpge_epu32_mask(state, _mm512_sllv_epi32(ranges[at], _mm512_set1_epi32(scale.otherBits)));
      const __m512i quotient = upperHalves(_mm512_mul_epu32(low[at], _mm512_unpacklo_epi32(state, state)),
                                           _mm512_mul_epu32(high[at], _mm512_unpackhi_epi32(state, state)));
      quotients[at] = _mm512_mask_srli_epi32(quotient, full[at], quotient, 16);
    }
    shed(full[0], full[1], cursor);
    for (std::size_t at = 0; at < 2; ++at) {
      const __m512i rest =
          _mm512_maskz_sub_epi16(~Avx512Ops::kOddLanes, states_[at], _mm512_mullo_epi16(quotients[at], ranges[at]));
      const __m512i excess = _mm512_sub_epi16(rest, ranges[at]);
      const __m512i carried = _mm512_min_epu16(rest, excess) | (~excess & _mm512_set1_epi32(scale.slots));
      states_[at] =
          _mm512_add_epi32(_mm512_shldv_epi32(quotients[at], ranges[at], _mm512_set1_epi32(scale.bits)), carried);
    }
  }

  TPCZIP_WITH_AVX512 void putBits(const Numbers& values, const Numbers& counts, U16*& cursor) {
    putBits(widened(values, 0), widened(values, 1), widened(counts, 0), widened(counts, 1), cursor);
  }

  TPCZIP_WITH_AVX512 void flush(U16*& cursor) {
    shed(0xFFFF, 0xFFFF, cursor);
    shed(0xFFFF, 0xFFFF, cursor);
  }

 private:
  TPCZIP_WITH_AVX512 static __m512i upperHalves(__m512i first, __m512i second) {
    return _mm512_castps_si512(_mm512_shuffle_ps(_mm512_castsi512_ps(first), _mm512_castsi512_ps(second), 0xDD));
  }

  TPCZIP_WITH_AVX512 static __m512i widened(const Numbers& numbers, std::size_t half) {
    return _mm512_cvtepu16_epi32(reinterpret_cast<const __m256i*>(numbers.parts)[half]);
  }

  /// Writes the low words of the states that are full, in the first and the second half of the lanes.
  TPCZIP_WITH_AVX512 void shed(__mmask16 first, __mmask16 second, U16*& cursor) {
    const auto lowWords = __m512i(Avx512Ops::kLaneNumbers * 2);
    const __mmask32 full = _mm512_kunpackw(second, first);
    const int count = std::popcount(full);
    cursor -= count;
    _mm512_mask_storeu_epi16(
        cursor, static_cast<__mmask32>((U64{1} << count) - 1),
        _mm512_maskz_compress_epi16(full, _mm512_permutex2var_epi16(states_[0], lowWords, states_[1])));
    states_[0] = _mm512_mask_srli_epi32(states_[0], first, states_[0], 16);
    states_[1] = _mm512_mask_srli_epi32(states_[1], second, states_[1], 16);
  }

  TPCZIP_WITH_AVX512 void putBits(__m512i firstValues, __m512i secondValues, __m512i firstCounts, __m512i secondCounts,
                                  U16*& cursor) {
    const __m512i all = _mm512_set1_epi32(-1);
    shed(_mm512_cmpgt_epu32_mask(states_[0], _mm512_srlv_epi32(all, firstCounts)),
         _mm512_cmpgt_epu32_mask(states_[1], _mm512_srlv_epi32(all, secondCounts)), cursor);
    states_[0] = _mm512_sllv_epi32(states_[0], firstCounts) | firstValues;
    states_[1] = _mm512_sllv_epi32(states_[1], secondCounts) | secondValues;
  }

  __m512i states_[2];
};

struct Avx512Lanes {
  using Numbers = Pack<Avx512Ops, 0>;
  using Encoder = Avx512Encoder;
  using Part = Avx512Ops::Part;

  TPCZIP_WITH_AVX512 static bool any(const Numbers& mask) { return _mm512_movepi16_mask(__m512i(mask.parts[0])) != 0; }

  TPCZIP_WITH_AVX512 static void lookUp(const U32* table, const Numbers& indices, Numbers& low, Numbers& high) {
    const auto* const index = reinterpret_cast<const U16*>(indices.parts);
    const __m512i even = Avx512Ops::joined(eightSlots(table, index), eightSlots(table, index + 16));
    const __m512i odd = Avx512Ops::joined(eightSlots(table, index + 1), eightSlots(table, index + 17));
    low.parts[0] = Part(_mm512_mask_blend_epi16(Avx512Ops::kOddLanes, even, _mm512_slli_epi32(odd, 16)));
    high.parts[0] = Part(_mm512_mask_blend_epi16(Avx512Ops::kOddLanes, _mm512_srli_epi32(even, 16), odd));
  }

  TPCZIP_WITH_AVX512 static U32 takeWords(const U16* words, const Numbers& mask, Numbers& to) {
    const __mmask32 lanes = _mm512_movepi16_mask(__m512i(mask.parts[0]));
    __m512i next = _mm512_loadu_si512(words);
    asm("" : "+v"(next));  // Expanding from memory is slow on AMD's processors.
    to.parts[0] = Part(_mm512_mask_expand_epi16(__m512i(to.parts[0]), lanes, next));
    return static_cast<U32>(std::popcount(lanes));
  }
};

}  // namespace tpczip::detail::ans::method2
