#pragma once

#include "coders/method2/tables.hpp"
#include "vectors/pack.hpp"

namespace tpczip::detail::ans::method2 {

/// The rANS states of a thread's lanes, from 2^16 to below 2^32. It writes words backward from a cursor, since a
/// decoder meets all in reverse.
template <class Shape>
class LaneEncoder {
  using W = typename Shape::Vectors;
  using Words = typename W::Words;
  using Numbers = typename Shape::Numbers;
  static constexpr std::size_t kParts = Numbers::kCount / W::kLanes;
  using Masks = typename W::Mask[kParts];

 public:
  using Codes = typename W::Pairs[kParts];

  TPCZIP_LANE_FUNCTION explicit LaneEncoder(const Shape& shape) : shape_(&shape) {
    for (Words& state : states_) state = Words{} + (U32{1} << kWordBits);
  }

  /// It does not depend on the states, so it can be done early. Tells whether the table lacks one of the symbols.
  TPCZIP_LANE_FUNCTION static bool fetch(const SymbolCode* table, const Numbers& indices, Codes& codes) {
    Words all{};
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      W::lookUp(codes[at], table, indices.data() + at * W::kLanes);
      Words ranges;
      W::seconds(ranges, codes[at]);
      all |= ranges;
    }
    return W::signs(all << (31 - SymbolCode::kEscapeBit)) != 0;
  }

  /// `mayEscape` is the same for all threads.
  TPCZIP_LANE_FUNCTION void put(const Codes& codes, bool mayEscape, int slotBits, U16*& cursor) {
    if (mayEscape) [[unlikely]] {
      putEscapes(codes, cursor);
    }
    // On some CPUs a shift by a constant is twice as fast.
    if (!kOnGpu && slotBits == 9) return putCodes(codes, 9, cursor);
    putCodes(codes, kOnGpu ? slotBits : 10, cursor);
  }

  TPCZIP_LANE_FUNCTION void putBits(const Numbers& values, const Numbers& counts, U16*& cursor) {
    Words wideValues[kParts];
    Words wideCounts[kParts];
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      W::widen(wideValues[at], values.data() + at * W::kLanes);
      W::widen(wideCounts[at], counts.data() + at * W::kLanes);
    }
    putBits(wideValues, wideCounts, cursor);
  }

  TPCZIP_LANE_FUNCTION void flush(U16*& cursor) {
    Masks none;
    for (auto& mask : none) W::isBelow(mask, Words{}, Words{});
    for (int half = 0; half < 2; ++half) shed(none, cursor);
  }

 private:
#define TPCZIP_HAS_SHIFTS(name, contexts, slotBits, column) static_assert((slotBits) == 9 || (slotBits) == 10);
  TPCZIP_FIELDS(TPCZIP_HAS_SHIFTS)
#undef TPCZIP_HAS_SHIFTS

  TPCZIP_LANE_FUNCTION void putCodes(const Codes& codes, int slotBits, U16*& cursor) {
    constexpr U32 kLowHalf = 0xFFFF;
    // With few parts, the time is that of their chains of instructions. So dividing does not wait for the shedding:
    // the quotient can shed the same bits.
    constexpr bool kDividesEarly = kParts <= 2;
    Words ranges[kParts];
    Words quotients[kParts];
    Masks fits;
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      W::seconds(ranges[at], codes[at]);
      W::isBelow(fits[at], states_[at] >> kWordBits, (ranges[at] & kLowHalf) << (kWordBits - slotBits));
      if constexpr (kDividesEarly) {
        W::highProductOfFirsts(quotients[at], codes[at], states_[at]);
        W::dropLowHalves(quotients[at], fits[at]);
      }
    }
    shed(fits, cursor);
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      if constexpr (!kDividesEarly) W::highProductOfFirsts(quotients[at], codes[at], states_[at]);
      Words rest;
      W::shortProduct(rest, quotients[at], ranges[at]);
      rest = (states_[at] - rest) & kLowHalf;
      // If the quotient was one too small, the excess is the true rest. Else it is negative.
      Words excess = rest - (ranges[at] & kLowHalf);
      const Words carry = ~excess & (U32{1} << slotBits);
      W::order(rest, excess);
      states_[at] = (quotients[at] << slotBits | ranges[at] >> (32 - slotBits)) + (rest | carry);
    }
  }

  TPCZIP_LANE_FUNCTION void putEscapes(const Codes& codes, U16*& cursor) {
    Words symbols[kParts];
    Words counts[kParts];
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      W::firsts(symbols[at], codes[at]);
      W::seconds(counts[at], codes[at]);
      const Words escapes = 0 - (counts[at] >> SymbolCode::kEscapeBit & 1);
      symbols[at] &= escapes & 0xFF;
      counts[at] = escapes & kByteBits;
    }
    putBits(symbols, counts, cursor);
  }

  TPCZIP_LANE_FUNCTION void putBits(const Words (&values)[kParts], const Words (&counts)[kParts], U16*& cursor) {
    Masks fits;
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      Words limit = Words{} + 1;
      W::shiftWordsLeft(limit, kWordBits - counts[at]);
      W::isBelow(fits[at], states_[at] >> kWordBits, limit);
    }
    shed(fits, cursor);
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) {
      W::shiftWordsLeft(states_[at], counts[at]);
      states_[at] |= values[at];
    }
  }

  /// A state that has no room for what comes gives up a word.
  TPCZIP_LANE_FUNCTION void shed(const Masks& fits, U16*& cursor) {
    shape_->putLowHalves(states_, fits, cursor);
    TPCZIP_UNROLL(8)
    for (std::size_t at = 0; at < kParts; ++at) W::dropLowHalves(states_[at], fits[at]);
  }

  const Shape* shape_;
  Words states_[kParts];
};

}  // namespace tpczip::detail::ans::method2
