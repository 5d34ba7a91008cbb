#pragma once

#include "coders/ans/lanes.hpp"
#include "coders/ans/rans_avx512.hpp"
#include "coders/ans/tables.hpp"

namespace tpczip::detail::ans {

/// rANS encoders for `kWidth` lanes side by side.
template <U32 kWidth>
class RansEncoders {
 public:
  /// A lane's words go to `code` from lane * `laneWords` + kLead on.
  static constexpr U32 kLead = 2;

  KOKKOS_FORCEINLINE_FUNCTION RansEncoders(U16* code, U32 laneWords, U32 firstLane, Vectors vectors)
      : code_(code), vectors_(vectors) {
    eachLane<kWidth>([&](auto l) {
      states_[l] = kLeastState;
      lastAt_[l] = (firstLane + static_cast<U32>(l)) * laneWords;
      lastWords_[l] = 0;
    });
  }

  /// Codes one symbol in each lane, and returns the number of words that this took.
  /// `flush` must follow at the latest after kSymbolsARefill of these.
  KOKKOS_FORCEINLINE_FUNCTION U32 put(const SymbolCode* table, const U16* symbols) {
    U32 words = 0;
#ifdef TPCZIP_CHOOSE_VECTORS
    if constexpr (kWidth == kLanes) {
      if (vectors_ != Vectors::baseline) {
        const auto onEscapes = [&](U32 lanes) {
          for (; lanes != 0; lanes &= lanes - 1) words += putPlain(std::countr_zero(lanes), symbols);
        };
        const EncoderLanes lanes{states_.values, lastWords_.values, lastAt_.values};
        const U32 more = vectors_ == Vectors::avx512 ? putWithAvx512(table, symbols, lanes, onEscapes)
                                                     : putWithAvx2(table, symbols, lanes, onEscapes);
        return words + more;
      }
    }
#endif
    for (std::size_t lane = 0; lane < kWidth; ++lane) {
      const SymbolCode code = table[symbols[lane]];
      if (code.escapes()) words += putPlain(lane, symbols);
      words += makeRoom(lane, code.frequency());
      states_[lane] += code.firstSlot() + code.divide(states_[lane]) * (kSlots - code.frequency());
    }
    return words;
  }

  /// Stores each lane's last two words, whether or not they are new, which saves a branch.
  KOKKOS_FORCEINLINE_FUNCTION void flush() const {
    U16* const code = code_;
    TPCZIP_UNROLL(32)
    for (std::size_t lane = 0; lane < kWidth; ++lane)
      memcpy(code + keptScalar(lastAt_[lane]), &lastWords_.values[lane], sizeof(U32));
  }

  /// Appends the states. Returns where each lane's words end, less kLead.
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> finish() {
    lastWords_ = states_;
    eachLane<kWidth>([&](auto l) { lastAt_[l] += 2; });
    flush();
    return lastAt_;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION void flushLane(std::size_t lane) const {
    memcpy(code_ + lastAt_[lane], &lastWords_.values[lane], sizeof(U32));
  }

  /// Emits a word if a symbol of this frequency would take the state past 31 bits.
  KOKKOS_FORCEINLINE_FUNCTION U32 makeRoom(std::size_t lane, U32 frequency) {
    const U32 state = states_[lane];
    const U32 words = state >> (31 - kProbabilityBits) >= frequency ? 1 : 0;
    lastWords_[lane] = static_cast<U32>((U64{state} << 32 | lastWords_[lane]) >> (16 * words));
    lastAt_[lane] += words;
    states_[lane] = state >> (16 * words);
    return words;
  }

  /// A symbol that its table lacks follows the escape as 8 plain bits, so those are coded first.
  KOKKOS_FORCEINLINE_FUNCTION U32 putPlain(std::size_t lane, const U16* symbols) {
    flushLane(lane);
    const U32 words = makeRoom(lane, kSlots / kAlphabet);
    states_[lane] = states_[lane] * kAlphabet + symbols[lane] % kTableStride;
    flushLane(lane);
    return words;
  }

  Lanes<kWidth> states_;
  Lanes<kWidth> lastWords_;
  Lanes<kWidth> lastAt_;  ///< Where the last two words belong.
  U16* code_;
  Vectors vectors_;
};

}  // namespace tpczip::detail::ans
