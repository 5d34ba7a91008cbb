#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ctf/symbol_table.hpp"
#include "ctf/value_index.hpp"

// The innermost loops of O2's coder. They check nothing. Value i belongs to state i modulo the number of states, which
// is a power of two.
namespace tpczip::detail::ctf {

/// The loops may touch this many words beyond those that they take or give.
inline constexpr std::size_t kSlackWords = 8;

struct RansStates {
  std::span<std::uint64_t> states;
  std::uint64_t lowest;
  std::uint32_t bits;  ///< Of the frequencies' sum.
};

/// Of a table's slots, 64 that follow each other. A table may have a million, and in this form they fit the cache.
struct SlotGroup {
  std::uint64_t ends = 0;         ///< A bit for each slot that is the last of its symbol.
  const Symbol* after = nullptr;  ///< The first symbol that ends in a later group.
};
inline constexpr std::uint32_t kSlotsInGroup = 64;

struct StripDecoding {
  RansStates coder;
  const SlotGroup* groups;
  const Symbol* escape;
  const std::uint32_t*
      data;                 ///< Moves down. Before it lie at least as many words as a strip has values, and the slack.
  std::uint32_t** escaped;  ///< Moves up, and gets the place of each value that is a literal.
};

inline const Symbol* symbolOfSlot(const SlotGroup* groups, std::uint64_t slot) {
  const SlotGroup& group = groups[slot / kSlotsInGroup];
  return group.after - std::popcount(group.ends >> slot % kSlotsInGroup);
}

[[gnu::always_inline]] inline void decodeValues(StripDecoding& decoding, std::span<std::uint32_t> values) {
  auto [coder, groups, escape, data, escaped] = decoding;  // Copies, since a store could alias the members.
  const std::uint64_t lastSlot = (std::uint64_t{1} << coder.bits) - 1;
  const std::size_t lastState = coder.states.size() - 1;
  for (std::size_t at = 0; at < values.size(); ++at) {
    std::uint64_t state = coder.states[at & lastState];
    const std::uint64_t slot = state & lastSlot;
    const Symbol* const symbol = symbolOfSlot(groups, slot);
    state = symbol->range.frequency * (state >> coder.bits) + (slot - symbol->range.start);
    // The word is loaded whether or not it is needed: no processor could predict a branch here.
    const std::uint64_t takes = -static_cast<std::uint64_t>(state < coder.lowest);
    coder.states[at & lastState] = state << (takes & 32) | (data[-1] & takes);
    data += static_cast<std::int64_t>(takes);
    values[at] = symbol->value;
    if (symbol == escape) [[unlikely]]
      *escaped++ = &values[at];
  }
  decoding.data = data;
  decoding.escaped = escaped;
}

/// It takes the values from the last to the first, and has the states in that order too. Gives the end of the words.
inline std::uint32_t* encodeValues(const RansStates& coder, ValueIndex& index, std::span<const std::uint32_t> values,
                                   std::uint32_t* data) {
  const auto [states, lowest, bits] = coder;
  const ValueIndex::Finder rangeOf = index.finder();
  const std::uint64_t limit = lowest >> bits << 32;
  for (std::size_t at = values.size(); at-- != 0;) {
    const auto [start, frequency] = rangeOf(values[at]);
    std::uint64_t& state = states[~at & (states.size() - 1)];
    const std::uint64_t gives = state >= limit * frequency ? 1 : 0;
    *data = static_cast<std::uint32_t>(state);
    data += gives;
    const std::uint64_t kept = state >> (32 * gives);
    state = (kept / frequency << bits) + kept % frequency + start;
  }
  return data;
}

[[gnu::always_inline]] inline void swapEachWord(std::span<std::uint32_t> words) {
  for (std::uint32_t& word : words) word = __builtin_bswap32(word);
}

/// Those above, in the best form that the processor can run.
struct RansLoops {
  decltype(&decodeValues) decode;
  decltype(&encodeValues) encode;
  decltype(&swapEachWord) swap;
};
RansLoops fastestRansLoops();

}  // namespace tpczip::detail::ctf
