#pragma once

#include "coders/ans/rans_avx2.hpp"

#ifdef TPCZIP_CHOOSE_VECTORS

// The steps of rans_avx2.hpp, in vectors of 16 lanes.
namespace tpczip::detail::ans {

[[gnu::target(TPCZIP_AVX512)]] inline __m512i joined(__m256i low, __m256i high) {
  return _mm512_inserti32x8(_mm512_castsi256_si512(low), high, 1);
}

[[gnu::target(TPCZIP_AVX512)]] inline __m512i upperHalves(__m512i first, __m512i second) {
  return _mm512_castps_si512(_mm512_shuffle_ps(_mm512_castsi512_ps(first), _mm512_castsi512_ps(second), 0xDD));
}

[[gnu::target(TPCZIP_AVX512)]] inline __m512i bitField(__m512i words, int first, int bits) {
  return _mm512_and_si512(_mm512_srli_epi32(words, first), _mm512_set1_epi32((1 << bits) - 1));
}

template <class OnEscapes>
[[gnu::target(TPCZIP_AVX512)]] inline U32 putWithAvx512(const SymbolCode* table, const U16* symbols,
                                                        const EncoderLanes& lanes, const OnEscapes& onEscapes) {
  U32 words = 0;
  TPCZIP_UNROLL(2)
  for (std::size_t first = 0; first < kLanes; first += 16) {
    const __m512i lowCodes = joined(fourCodes(table, symbols + first), fourCodes(table, symbols + first + 8));
    const __m512i highCodes = joined(fourCodes(table, symbols + first + 2), fourCodes(table, symbols + first + 10));
    const __m512i range = upperHalves(lowCodes, highCodes);
    const U32 escapes = _mm512_movepi32_mask(range);
    if (escapes != 0) [[unlikely]] {
      onEscapes(escapes << first);
    }

    auto& state = *reinterpret_cast<__m512i*>(lanes.states + first);
    auto& lastWords = *reinterpret_cast<__m512i*>(lanes.lastWords + first);
    auto& lastAt = *reinterpret_cast<__m512i*>(lanes.lastAt + first);
    const __m512i frequency = bitField(range, 0, 11);
    const __mmask16 full = _mm512_cmpge_epu32_mask(_mm512_srli_epi32(state, 31 - kProbabilityBits), frequency);
    const __m512i kept = _mm512_mask_srli_epi32(state, full, state, 16);
    lastWords = _mm512_mask_or_epi32(lastWords, full, _mm512_srli_epi32(lastWords, 16), _mm512_slli_epi32(state, 16));
    lastAt = _mm512_mask_add_epi32(lastAt, full, lastAt, _mm512_set1_epi32(1));
    words += std::popcount(full);

    const __m512i twice = _mm512_add_epi32(kept, kept);
    const __m512i product = upperHalves(_mm512_mul_epu32(lowCodes, _mm512_unpacklo_epi32(twice, twice)),
                                        _mm512_mul_epu32(highCodes, _mm512_unpackhi_epi32(twice, twice)));
    const __m512i quotient = _mm512_srlv_epi32(product, bitField(range, 21, 4));
    const __m512i others = _mm512_sub_epi32(_mm512_set1_epi32(kSlots), frequency);
    state = _mm512_add_epi32(_mm512_add_epi32(kept, bitField(range, 11, 10)), _mm512_mullo_epi32(quotient, others));
  }
  return words;
}

template <class AddressOf>
[[gnu::target(TPCZIP_AVX512)]] inline __m512i sixteenWords(std::size_t first, const AddressOf& addressOf) {
  return joined(eightWords(first, addressOf), eightWords(first + 8, addressOf));
}

[[gnu::target(TPCZIP_AVX512)]] inline void loadWithAvx512(const U8* bytes, const U32* offsets, U32* words) {
  TPCZIP_UNROLL(2)
  for (std::size_t first = 0; first < kLanes; first += 16)
    _mm512_store_si512(words + first,
                       sixteenWords(first, [&](std::size_t lane) { return bytes + keptScalar(offsets[lane]); }));
}

[[gnu::target(TPCZIP_AVX512)]] inline U32 takeWithAvx512(const LookUps& lookUps, const DecoderLanes& lanes,
                                                         U32* symbols) {
  const auto slotsOf = [&](std::size_t lane) { return lookUps.at(lane); };
  const __m512i codes[] = {sixteenWords(0, slotsOf), sixteenWords(16, slotsOf)};
  U32 escapes = 0;
  TPCZIP_UNROLL(2)
  for (std::size_t first = 0; first < kLanes; first += 16) {
    auto& state = *reinterpret_cast<__m512i*>(lanes.states + first);
    auto& words = *reinterpret_cast<__m512i*>(lanes.words + first);
    auto& codeAt = *reinterpret_cast<__m512i*>(lanes.codeAt + first);
    const __m512i code = codes[first / 16];
    _mm512_store_si512(symbols + first, bitField(code, 0, 8));
    escapes |= U32{_mm512_test_epi32_mask(code, _mm512_set1_epi32(SymbolSlots::kEscapes))} << first;
    const __m512i offset = bitField(_mm512_sub_epi32(state, _mm512_srli_epi32(code, 9)), 0, kProbabilityBits);
    const __m512i next = _mm512_add_epi32(
        _mm512_mullo_epi32(_mm512_srli_epi32(code, 19), _mm512_srli_epi32(state, kProbabilityBits)), offset);
    const __mmask16 low = _mm512_cmplt_epi32_mask(next, _mm512_set1_epi32(kLeastState));
    state = _mm512_mask_or_epi32(next, low, _mm512_slli_epi32(next, 16), _mm512_srli_epi32(words, 16));
    words = _mm512_mask_slli_epi32(words, low, words, 16);
    codeAt = _mm512_mask_sub_epi32(codeAt, low, codeAt, _mm512_set1_epi32(2));
  }
  return escapes;
}

}  // namespace tpczip::detail::ans

#endif
