#pragma once

#include "ans/blocks.hpp"

namespace tpczip::detail::ans {

/// A worker's memory for the block that it writes.
struct BlockDraft {
  static constexpr U32 kMostSteps = 1024;
  static constexpr U32 kMostSymbols = 8;
  /// An entry has at most 74 raw bits. The spare words keep the lanes out of each other's cache sets.
  static constexpr U32 kMostRawWords = kMostSteps * 3 + 16;
  static constexpr U32 kMostCodeWords = kMostSteps * kMostSymbols + 32;

  /// Context * kAlphabet + symbol, with the fields of a step in turn. The models run forward and rANS runs backward.
  U16 symbols[kMostSteps * kMostSymbols][kLanes];
  U32 raw[kLanes][kMostRawWords];
  U16 code[kLanes][kMostCodeWords];
};

/// The lengths of the two parts of each lane, in 16-bit words.
struct LaneSizes {
  U32 raw[kLanes];
  U32 code[kLanes];
};

struct EncoderTables {
  const U32* ranges;
  const U64* reciprocals;  ///< For each frequency f, 2^42 / f rounded up, which divides any state exactly.
};

inline constexpr int kReciprocalBits = 42;

/// The coder of the encoder's second pass.
template <U32 kLaneCount>
class LaneWriter {
 public:
  static constexpr U32 kWidth = kLaneCount;
  static constexpr bool kDecodes = false;

  template <class Stream>
  KOKKOS_FUNCTION void open(BlockDraft* draft, U32 firstLane) {
    draft_ = draft;
    firstLane_ = firstLane;
    firstField_ = Stream::kFirstField;
    symbolsAStep_ = Stream::kSymbols;
    pending_ = {};
    rawBits_ = {};
  }

  KOKKOS_FUNCTION void beginStep(U32 step, U32 activeLanes) {
    firstRow_ = step * symbolsAStep_ - firstField_;
    active_ = activeLanes;
  }

  template <Field kField, class ContextOf, class SymbolOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> symbol(const ContextOf& contextOf, const SymbolOf& symbolOf) {
    const auto symbols = lanesOf<kWidth>(symbolOf);
    U16* const row = draft_->symbols[firstRow_ + kField] + firstLane_;
    eachLane<kWidth>([&](auto l) { row[l] = static_cast<U16>(contextOf(l) * kAlphabet + symbols[l]); });
    return symbols;
  }

  template <Field kField, class CountOf, class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> bits(const CountOf& countOf, const ValueOf& valueOf) {
    Lanes<kWidth> lengths;
    U32 any = 0;
    for (U32 lane = 0; lane < kWidth; ++lane) any |= lengths[lane] = countOf(lane) & (lane < active_ ? ~U32{0} : 0);
    if (any == 0) return {};
    const auto values = lanesOf<kWidth>([&](auto l) { return lowBits(valueOf(l), lengths[l]); });
    Lanes<kWidth> words;
    Lanes<kWidth> places;
    eachLane<kWidth>([&](auto l) {
      const U32 used = rawBits_[l] % 32;
      const U32 word = pending_[l] | values[l] << used;
      const U32 rest = values[l] >> 1 >> (31 - used);
      words[l] = word;
      places[l] = rawBits_[l] / 32;
      pending_[l] = used + lengths[l] >= 32 ? rest : word;
      rawBits_[l] += lengths[l];
    });
    // A word is stored whether or not it is full, which saves a branch.
    auto* const raw = draft_->raw + firstLane_;
    for (std::size_t lane = 0; lane < kWidth; ++lane) raw[lane][places[lane]] = words[lane];
    return values;
  }

  /// Runs rANS over the recorded symbols, from the last to the first.
  template <class Stream>
  KOKKOS_FUNCTION void close(const Block& block, const EncoderTables& tables, LaneSizes& sizes) {
    Lanes<kWidth> states = lanesOf<kWidth>([](auto) { return kLeastState; });
    Lanes<kWidth> lengths = {};
    for (U32 step = block.steps(); step-- > 0;) {
      const U32 active = lesser(greater(block.lanesAt(step), firstLane_) - firstLane_, U32{kWidth});
      U32 lane = 0;
      if constexpr (kWidth >= kInterleaved) {
        for (; lane + kInterleaved <= active; lane += kInterleaved)
          encodeStep<Stream, kInterleaved>(tables, step, lane, states, lengths);
      }
      for (; lane < active; ++lane) encodeStep<Stream, 1>(tables, step, lane, states, lengths);
    }
    for (U32 lane = 0; lane < kWidth; ++lane) {
      U16* const end = draft_->code[firstLane_ + lane] + lengths[lane];
      end[0] = static_cast<U16>(states[lane]);
      end[1] = static_cast<U16>(states[lane] >> 16);
      draft_->raw[firstLane_ + lane][rawBits_[lane] / 32] = pending_[lane];
      sizes.code[firstLane_ + lane] = lengths[lane] + 2;
      sizes.raw[firstLane_ + lane] = divideUp(rawBits_[lane], 16U);
    }
  }

 private:
  /// One lane's symbols are a chain of dependent steps, so a CPU takes several lanes in turn.
  static constexpr U32 kInterleaved = 4;

  template <class Stream, U32 kCount>
  KOKKOS_FORCEINLINE_FUNCTION void encodeStep(const EncoderTables& tables, U32 step, U32 first, Lanes<kWidth>& states,
                                              Lanes<kWidth>& lengths) const {
    U64 state[kCount];
    U16* next[kCount];
    for (U32 at = 0; at < kCount; ++at) {
      state[at] = states[first + at];
      next[at] = draft_->code[firstLane_ + first + at] + lengths[first + at];
    }
    const U16* const symbols = draft_->symbols[step * Stream::kSymbols] + firstLane_ + first;
    encodeFields<Stream::kFirstField, Stream::kSymbols - 1>(tables, symbols, state, next);
    for (U32 at = 0; at < kCount; ++at) {
      states[first + at] = static_cast<U32>(state[at]);
      lengths[first + at] = static_cast<U32>(next[at] - draft_->code[firstLane_ + first + at]);
    }
  }

  template <U32 kFirstField, U32 kOffset, U32 kCount>
  KOKKOS_FORCEINLINE_FUNCTION static void encodeFields(const EncoderTables& tables, const U16* symbols,
                                                       U64 (&state)[kCount], U16* (&next)[kCount]) {
    constexpr std::size_t kFirstEntry = std::size_t{firstTable(kFirstField + kOffset)} * kAlphabet;
    for (U32 at = 0; at < kCount; ++at) {
      const U32 range = tables.ranges[kFirstEntry + symbols[kOffset * kLanes + at]];
      const U64 frequency = range & 0xFFFF;
      const U64 spills = (state[at] >> (31 - kProbabilityBits)) >= frequency ? 1 : 0;
      *next[at] = static_cast<U16>(state[at]);
      next[at] += spills;
      const U64 kept = state[at] >> (spills * 16);
      state[at] =
          kept + (range >> 16) + ((kept * tables.reciprocals[frequency]) >> kReciprocalBits) * (kSlots - frequency);
    }
    if constexpr (kOffset > 0) encodeFields<kFirstField, kOffset - 1>(tables, symbols, state, next);
  }

  BlockDraft* draft_;
  U32 firstLane_;
  U32 firstField_;
  U32 symbolsAStep_;
  U32 firstRow_;
  U32 active_;
  Lanes<kWidth> pending_;  ///< The raw bits of the word that is not full yet.
  Lanes<kWidth> rawBits_;
};

}  // namespace tpczip::detail::ans
