#pragma once

#include "coders/ans/lanes.hpp"
#include "coders/ans/rans_avx512.hpp"
#include "coders/ans/tables.hpp"

namespace tpczip::detail::ans {

/// The decoder's coder. A lane's raw bits are read forward from its start, and its rANS words backward from its end.
/// Every read is kept within the block and the four bytes after it, and the models keep their contexts in range for any
/// symbols.
template <U32 kLaneCount>
class LaneReader {
 public:
  static constexpr U32 kWidth = kLaneCount;
  static constexpr bool kDecodes = true;

  KOKKOS_FUNCTION void open(const DecoderTable* tables, const U8* bytes, U32 size, U32 lanes, U32 firstLane,
                            Vectors vectors) {
    tables_ = tables;
    bytes_ = bytes;
    size_ = size;
    vectors_ = vectors;
    U32 begin = 2 * lanes;
    for (U32 lane = 0; lane < firstLane + kWidth; ++lane) {
      const U32 length = lane < lanes ? 2 * (wordAt(lesser(2 * lane, size)) & 0xFFFF) : 0;
      if (lane >= firstLane) {
        const U32 stateAt = lesser(begin + greater(length, 4U) - 4, size);
        states_[lane - firstLane] = wordAt(stateAt);
        codeAt_[lane - firstLane] = stateAt - 4;
        rawAt_[lane - firstLane] = 8 * begin;
      }
      begin += length;
    }
  }

  /// The lanes are more streams than a CPU's prefetcher follows, so each step fetches ahead for two of them.
  KOKKOS_FORCEINLINE_FUNCTION void beginStep(U32 step, U32 /*activeLanes*/) const {
    for (U32 turn = 0; kWidth == kLanes && turn < 2; ++turn) {
      const U32 lane = (2 * step + turn) % kWidth;
      prefetch(bytes_ + greater(codeOffset(lane), 80U) - 80);
      prefetch(bytes_ + lesser(rawAt_[lane] / 8 + 48, size_));
    }
  }

  template <Field kField, class ContextOf, class SymbolOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> symbol(const ContextOf& contextOf, const SymbolOf& /*symbolOf*/) {
    constexpr U32 kFirstTable = firstTable(kField);

    if constexpr (rankInStream(kField) % kSymbolsARefill == 0) words_ = wordsAt([&](auto l) { return codeOffset(l); });
    Lanes<kWidth> slotBytes;
    Lanes<kWidth> firstWords;
    eachLane<kWidth>([&](auto l) {
      const auto place = TablePlace::of(contextOf(l), states_[l] % kSlots);
      slotBytes[l] = place.slotByte;
      firstWords[l] = place.firstWord;
    });
    keepInMemory(slotBytes);
    keepInMemory(firstWords);
    const LookUps lookUps{tables_ + kFirstTable, slotBytes.values, firstWords.values};
    Lanes<kWidth> symbols;
    for (U32 escapes = take(lookUps, symbols); escapes != 0; escapes &= escapes - 1) {
      const auto lane = static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(escapes));
      symbols[lane] = takePlain(lane);
    }
    return symbols;
  }

  template <Field kField, class CountOf, class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> bits(const CountOf& countOf, const ValueOf& /*valueOf*/) {
    const auto lengths = lanesOf<kWidth>(countOf);
    if (bitsOfAny(lengths) == 0) return {};
    const auto words = wordsAt([&](auto l) { return lesser(rawAt_[l] / 8, size_); });
    return lanesOf<kWidth>([&](auto l) {
      const U32 at = rawAt_[l];
      rawAt_[l] = at + lengths[l];
      return lowBits(words[l] >> (at % 8), lengths[l]);
    });
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 wordAt(U32 offset) const {
    U32 word = 0;
    memcpy(&word, bytes_ + offset, sizeof(word));
    return word;
  }

  template <class OffsetOf>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> wordsAt(const OffsetOf& offsetOf) const {
    auto offsets = lanesOf<kWidth>(offsetOf);
    keepInMemory(offsets);
    Lanes<kWidth> words;
#ifdef TPCZIP_CHOOSE_VECTORS
    if constexpr (kWidth == kLanes) {
      if (vectors_ != Vectors::baseline) {
        vectors_ == Vectors::avx512 ? loadWithAvx512(bytes_, offsets.values, words.values)
                                    : loadWithAvx2(bytes_, offsets.values, words.values);
        return words;
      }
    }
#endif
    TPCZIP_UNROLL(1)
    for (std::size_t lane = 0; lane < kWidth; ++lane) words[lane] = wordAt(keptScalar(offsets[lane]));
    return words;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 codeOffset(std::size_t lane) const {
    return static_cast<U32>(greater(static_cast<I32>(codeAt_[lane]), 0));
  }

  /// Returns a bit for each lane that met an escape.
  KOKKOS_FORCEINLINE_FUNCTION U32 take(const LookUps& lookUps, Lanes<kWidth>& symbols) {
#ifdef TPCZIP_CHOOSE_VECTORS
    if constexpr (kWidth == kLanes) {
      const DecoderLanes lanes{states_.values, words_.values, codeAt_.values};
      if (vectors_ == Vectors::avx512) return takeWithAvx512(lookUps, lanes, symbols.values);
      if (vectors_ == Vectors::avx2) return takeWithAvx2(lookUps, lanes, symbols.values);
    }
#endif
    U32 escapes = 0;
    TPCZIP_UNROLL(1)
    for (std::size_t lane = 0; lane < kWidth; ++lane) {
      const SymbolSlots code = *lookUps.at(lane);
      renew(lane, code.frequency() * (states_[lane] >> kProbabilityBits) + states_[lane] % kSlots - code.firstSlot());
      symbols[lane] = code.symbol();
      escapes |= static_cast<U32>((code.word & SymbolSlots::kEscapes) != 0) << lane;
    }
    return escapes;
  }

  KOKKOS_FORCEINLINE_FUNCTION void renew(std::size_t lane, U32 state) {
    const U32 shift = static_cast<I32>(state) < static_cast<I32>(kLeastState) ? 16 : 0;
    states_[lane] = state << shift | words_[lane] >> 16 >> (16 - shift);
    words_[lane] <<= shift;
    codeAt_[lane] -= shift / 8;
  }

  KOKKOS_FORCEINLINE_FUNCTION U32 takePlain(std::size_t lane) {
    const U32 symbol = states_[lane] % kAlphabet;
    words_[lane] = wordAt(codeOffset(lane));
    renew(lane, states_[lane] / kAlphabet);
    words_[lane] = wordAt(codeOffset(lane));
    return symbol;
  }

  Lanes<kWidth> states_;
  Lanes<kWidth> words_;   ///< The next rANS word in the upper half, and the one after it.
  Lanes<kWidth> codeAt_;  ///< Where those lie, in bytes. It has a sign.
  Lanes<kWidth> rawAt_;   ///< In bits.
  const DecoderTable* tables_;
  const U8* bytes_;
  U32 size_;
  Vectors vectors_;
};

}  // namespace tpczip::detail::ans
