#pragma once

#include "coders/ans/tables.hpp"
#include "execution/vectors.hpp"

#ifdef TPCZIP_CHOOSE_VECTORS

// GCC 12 warns about the undefined operands in its own AVX-512 intrinsics.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include <bit>

// One step of rANS for all lanes of a block, in each direction. A compiler's own vectors for the look-ups and for the
// 64-bit product are much slower. The plain forms are in rans_encoders.hpp and lane_reader.hpp.
namespace tpczip::detail::ans {

struct EncoderLanes {
  U32* states;
  U32* lastWords;
  U32* lastAt;
};

/// The codes of lanes 0, 1, 4 and 5, which is the order that unpacking gives. Loads and blends beat a gather.
[[gnu::target("avx2")]] inline __m256i fourCodes(const SymbolCode* table, const U16* symbols) {
  const auto* const codes = reinterpret_cast<const double*>(table);
  const __m256d low =
      _mm256_blend_pd(_mm256_broadcast_sd(codes + symbols[0]), _mm256_broadcast_sd(codes + symbols[1]), 2);
  const __m256d high =
      _mm256_blend_pd(_mm256_broadcast_sd(codes + symbols[4]), _mm256_broadcast_sd(codes + symbols[5]), 8);
  return _mm256_castpd_si256(_mm256_blend_pd(low, high, 12));
}

[[gnu::target("avx2")]] inline __m256i upperHalves(__m256i first, __m256i second) {
  return _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(first), _mm256_castsi256_ps(second), 0xDD));
}

/// Calls onEscapes(lanes) first, with a bit for each lane whose symbol escapes, if there is one.
template <class OnEscapes>
[[gnu::target("avx2")]] inline U32 putWithAvx2(const SymbolCode* table, const U16* symbols, const EncoderLanes& lanes,
                                               const OnEscapes& onEscapes) {
  U32 words = 0;
  TPCZIP_UNROLL(4)
  for (std::size_t first = 0; first < kLanes; first += 8) {
    const __m256i lowCodes = fourCodes(table, symbols + first);
    const __m256i highCodes = fourCodes(table, symbols + first + 2);
    const __m256i range = upperHalves(lowCodes, highCodes);
    const auto escapes = static_cast<U32>(_mm256_movemask_ps(_mm256_castsi256_ps(range)));
    if (escapes != 0) [[unlikely]] {
      onEscapes(escapes << first);
    }

    auto& state = *reinterpret_cast<__m256i*>(lanes.states + first);
    auto& lastWords = *reinterpret_cast<__m256i*>(lanes.lastWords + first);
    auto& lastAt = *reinterpret_cast<__m256i*>(lanes.lastAt + first);
    const __m256i frequency = _mm256_and_si256(range, _mm256_set1_epi32(0x7FF));
    const __m256i fits = _mm256_cmpgt_epi32(frequency, _mm256_srli_epi32(state, 31 - kProbabilityBits));
    const __m256i kept = _mm256_blendv_epi8(_mm256_srli_epi32(state, 16), state, fits);
    lastWords = _mm256_blendv_epi8(_mm256_or_si256(_mm256_srli_epi32(lastWords, 16), _mm256_slli_epi32(state, 16)),
                                   lastWords, fits);
    lastAt = _mm256_add_epi32(_mm256_add_epi32(lastAt, _mm256_set1_epi32(1)), fits);
    words += 8 - std::popcount(static_cast<U32>(_mm256_movemask_ps(_mm256_castsi256_ps(fits))));

    const __m256i twice = _mm256_add_epi32(kept, kept);
    const __m256i product = upperHalves(_mm256_mul_epu32(lowCodes, _mm256_unpacklo_epi32(twice, twice)),
                                        _mm256_mul_epu32(highCodes, _mm256_unpackhi_epi32(twice, twice)));
    const __m256i quotient =
        _mm256_srlv_epi32(product, _mm256_and_si256(_mm256_srli_epi32(range, 21), _mm256_set1_epi32(15)));
    const __m256i firstSlot = _mm256_and_si256(_mm256_srli_epi32(range, 11), _mm256_set1_epi32(0x3FF));
    const __m256i others = _mm256_sub_epi32(_mm256_set1_epi32(kSlots), frequency);
    state = _mm256_add_epi32(_mm256_add_epi32(kept, firstSlot), _mm256_mullo_epi32(quotient, others));
  }
  return words;
}

struct DecoderLanes {
  U32* states;
  U32* words;
  U32* codeAt;
};

/// The words at addressOf(lane), from the lane `first` on.
template <class AddressOf>
[[gnu::target("avx2")]] inline __m256i eightWords(std::size_t first, const AddressOf& addressOf) {
  const auto word = [&](std::size_t lane) __attribute__((target("avx2"), always_inline)) {
    return _mm256_broadcastd_epi32(_mm_loadu_si32(addressOf(first + lane)));
  };
  const __m256i low =
      _mm256_blend_epi32(_mm256_blend_epi32(word(0), word(1), 2), _mm256_blend_epi32(word(2), word(3), 8), 12);
  const __m256i high =
      _mm256_blend_epi32(_mm256_blend_epi32(word(4), word(5), 32), _mm256_blend_epi32(word(6), word(7), 128), 192);
  return _mm256_blend_epi32(low, high, 240);
}

/// The four bytes at each lane's offset.
[[gnu::target("avx2")]] inline void loadWithAvx2(const U8* bytes, const U32* offsets, U32* words) {
  TPCZIP_UNROLL(4)
  for (std::size_t first = 0; first < kLanes; first += 8)
    *reinterpret_cast<__m256i*>(words + first) =
        eightWords(first, [&](std::size_t lane) { return bytes + keptScalar(offsets[lane]); });
}

/// Decodes a symbol in each lane. Returns a bit for each lane that met an escape.
[[gnu::target("avx2")]] inline U32 takeWithAvx2(const LookUps& lookUps, const DecoderLanes& lanes, U32* symbols) {
  __m256i codes[kLanes / 8];
  TPCZIP_UNROLL(4)
  for (std::size_t first = 0; first < kLanes; first += 8)
    codes[first / 8] = eightWords(first, [&](std::size_t lane) { return lookUps.at(lane); });
  U32 escapes = 0;
  TPCZIP_UNROLL(4)
  for (std::size_t first = 0; first < kLanes; first += 8) {
    auto& state = *reinterpret_cast<__m256i*>(lanes.states + first);
    auto& words = *reinterpret_cast<__m256i*>(lanes.words + first);
    auto& codeAt = *reinterpret_cast<__m256i*>(lanes.codeAt + first);
    const __m256i code = codes[first / 8];
    *reinterpret_cast<__m256i*>(symbols + first) = _mm256_and_si256(code, _mm256_set1_epi32(0xFF));
    escapes |= static_cast<U32>(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_slli_epi32(code, 23)))) << first;
    const __m256i offset =
        _mm256_and_si256(_mm256_sub_epi32(state, _mm256_srli_epi32(code, 9)), _mm256_set1_epi32(0x3FF));
    const __m256i next = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(code, 19), _mm256_srli_epi32(state, kProbabilityBits)), offset);
    const __m256i low = _mm256_cmpgt_epi32(_mm256_set1_epi32(kLeastState), next);
    state = _mm256_blendv_epi8(next, _mm256_or_si256(_mm256_slli_epi32(next, 16), _mm256_srli_epi32(words, 16)), low);
    words = _mm256_blendv_epi8(words, _mm256_slli_epi32(words, 16), low);
    codeAt = _mm256_add_epi32(codeAt, _mm256_add_epi32(low, low));
  }
  return escapes;
}

}  // namespace tpczip::detail::ans

#endif
