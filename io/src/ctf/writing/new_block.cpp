#include "ctf/writing/new_block.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "ctf/own_dictionary.hpp"

namespace tpczip::detail::ctf {
namespace {

std::pair<std::int32_t, std::int32_t> rangeOf(const BlockValues& values, std::size_t count) {
  std::int32_t least = std::numeric_limits<std::int32_t>::max();
  std::int32_t most = std::numeric_limits<std::int32_t>::min();
  loadStrips(count, values, [&](std::size_t /*first*/, std::span<const std::uint32_t> strip) {
    for (const std::uint32_t value : strip) {
      least = std::min(least, static_cast<std::int32_t>(value));
      most = std::max(most, static_cast<std::int32_t>(value));
    }
  });
  return {least, most};
}

}  // namespace

NewBlock newBlock(const BlockValues& values, std::uint32_t count, std::uint32_t valueBytes) {
  // As in O2.
  constexpr std::uint32_t kFewestCodedValues = 512;
  constexpr std::uint32_t kStates = 16;
  if (count == 0) return {};
  const auto [least, most] = rangeOf(values, count);
  BlockRecord packed{.ansVersion = 1, .mode = Mode::packed, .count = count, .valueBytes = valueBytes, .states = 1};
  packed.bits = std::bit_width(static_cast<std::uint64_t>(std::int64_t{most} - least));
  packed.min = least;
  packed.dataWords = BitFields::ofData(packed).wordsFor(count);

  if (count >= kFewestCodedValues && least != most) {
    BlockRecord coded{.ansVersion = 1,
                      .mode = Mode::entropy,
                      .count = count,
                      .valueBytes = valueBytes,
                      .states = kStates,
                      .min = least,
                      .max = most,
                      .literalOffset = least,
                      .literalBits = packed.bits};
    if (Words payload = newDictionary(coded, values); !payload.empty()) {
      appendRans(coded, payload, *tableOf(coded, payload, {}), values);
      if (coded.words() < packed.words()) return {coded, std::move(payload)};
    }
  }
  NewBlock block{packed, Words(packed.words())};
  encodeBlock(packed, block.payload, {}, values);
  return block;
}

}  // namespace tpczip::detail::ctf
