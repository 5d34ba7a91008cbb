#pragma once

#include "coders/ans/blocks.hpp"
#include "coders/ans/rans_encoders.hpp"

namespace tpczip::detail::ans {

/// A worker's memory for the block that it writes.
struct alignas(64) BlockDraft {
  static constexpr U32 kMostSteps = 1024;
  /// An entry has at most 74 raw bits. The spare words keep the lanes out of each other's cache sets.
  static constexpr U32 kMostRawWords = kMostSteps * 3 + 16;
  /// A symbol takes at most 18 bits, with its escape.
  static constexpr U32 kMostCodeWords = kMostSteps * kMostSymbols * 5 / 4 + 32;

  /// Context * kTableStride + symbol, with the fields of a step in turn. The models run forward and rANS runs backward.
  U16 symbols[kMostSteps * kMostSymbols][kLanes];
  U32 raw[kLanes * kMostRawWords];
  U16 code[kLanes * kMostCodeWords];
};

/// The lengths of the two parts of each lane, in 16-bit words.
struct LaneSizes {
  U32 raw[kLanes];
  U32 code[kLanes];
};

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
    symbolsAStep_ = Stream::kSymbols;
    pending_ = {};
    rawEnds_ = lanesOf<kWidth>([&](auto l) { return (firstLane + static_cast<U32>(l)) * kLaneBits; });
    for (U32& bits : fieldBits_) bits = 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION void beginStep(U32 step, U32 activeLanes) {
    firstRow_ = step * symbolsAStep_;
    active_ = activeLanes;
  }

  template <Field kField, class ContextOf, class SymbolOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> symbol(const ContextOf& contextOf, const SymbolOf& symbolOf) {
    constexpr U32 kRank = rankInStream(kField);
    const auto symbols = lanesOf<kWidth>(symbolOf);
    const auto entries = lanesOf<kWidth>([&](auto l) { return contextOf(l) * kTableStride + symbols[l]; });
    U16* const row = draft_->symbols[firstRow_ + kRank] + firstLane_;
    eachLane<kWidth>([&](auto l) { row[l] = static_cast<U16>(entries[l]); });
    return symbols;
  }

  template <Field kField, class CountOf, class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> bits(const CountOf& countOf, const ValueOf& valueOf) {
    constexpr U32 kRank = rankInStream(kField);
    const auto lengths = lanesOf<kWidth>(
        [&](auto l) { return countOf(l) & (static_cast<I32>(l) < static_cast<I32>(active_) ? ~U32{0} : 0); });
    const U32 total = sumOfLanes(lengths);
    if (total == 0) return {};
    fieldBits_[kRank] += total;
    const auto values = lanesOf<kWidth>([&](auto l) { return lowBits(valueOf(l), lengths[l]); });
    Lanes<kWidth> words;
    Lanes<kWidth> places;
    eachLane<kWidth>([&](auto l) {
      const U32 used = rawEnds_[l] % 32;
      const U32 word = pending_[l] | values[l] << used;
      const U32 rest = values[l] >> 1 >> (31 - used);
      words[l] = word;
      places[l] = rawEnds_[l] / 32;
      pending_[l] = ((used + lengths[l]) & 32) != 0 ? rest : word;
      rawEnds_[l] += lengths[l];
    });
    // A word is stored whether or not it is full, which saves a branch.
    U32* const raw = draft_->raw;
    TPCZIP_UNROLL(8)
    for (std::size_t lane = 0; lane < kWidth; ++lane) raw[keptScalar(places[lane])] = words[lane];
    return values;
  }

  /// Runs rANS over the recorded symbols, from the last to the first. Adds the bits of each field to `bitsByField`.
  template <class Stream>
  KOKKOS_FORCEINLINE_FUNCTION void close(const Block& block, const SymbolCode* codes, Vectors vectors, LaneSizes& sizes,
                                         U64* bitsByField) {
    const SymbolCode* tables[Stream::kSymbols];
    for (U32 rank = 0; rank < Stream::kSymbols; ++rank)
      tables[rank] = codes + firstTable(Stream::kFirstField + rank) * kTableStride;
    RansEncoders<kWidth> encoders(draft_->code, BlockDraft::kMostCodeWords, firstLane_, vectors);
    U32 spent[Stream::kSymbols] = {};
    for (U32 step = block.steps(); step-- > 0;) {
      auto* const symbols = draft_->symbols + step * Stream::kSymbols;
      for (U32 lane = block.activeLanes(step, firstLane_, kWidth); lane < kWidth; ++lane) {
        for (U32 rank = 0; rank < Stream::kSymbols; ++rank) symbols[rank][firstLane_ + lane] = kIdleEntry;
      }
      for (U32 rank = Stream::kSymbols; rank-- > 0;) {
        prefetch(draft_->symbols + (greater(step, 8U) - 8) * Stream::kSymbols + rank);
        spent[rank] += encoders.put(tables[rank], symbols[rank] + firstLane_);
        if (rank % kSymbolsARefill == 0) encoders.flush();
      }
    }
    const auto codeEnds = encoders.finish();
    for (U32 lane = 0; lane < kWidth; ++lane) {
      draft_->raw[rawEnds_[lane] / 32] = pending_[lane];
      sizes.code[firstLane_ + lane] = codeEnds[lane] % BlockDraft::kMostCodeWords;
      sizes.raw[firstLane_ + lane] = divideUp(rawEnds_[lane] % kLaneBits, 16U);
    }
    for (U32 rank = 0; rank < Stream::kSymbols; ++rank) {
      Kokkos::atomic_add(bitsByField + Stream::kFirstField + rank, U64{fieldBits_[rank] + 16 * spent[rank]});
    }
  }

 private:
  static constexpr U32 kLaneBits = 32 * BlockDraft::kMostRawWords;

  Lanes<kWidth> pending_;  ///< The raw bits of the word that is not full yet.
  Lanes<kWidth> rawEnds_;  ///< In bits.
  BlockDraft* draft_;
  U32 firstLane_;
  U32 symbolsAStep_;
  U32 firstRow_;
  U32 active_;
  U32 fieldBits_[kMostSymbols];
};

}  // namespace tpczip::detail::ans
