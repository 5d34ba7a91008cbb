#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tpczip::detail::ctf {
namespace {

/// Finds the symbol of a value. Those of a charge are a few thousand among millions, so they are hashed.
class ValueIndex {
 public:
  explicit ValueIndex(const SymbolTable& table)
      : escape_(table.back()), bits_(std::bit_width(table.size()) + 2), places_(std::size_t{1} << bits_) {
    for (const Symbol& symbol : std::span(table).first(table.size() - 1)) places_[placeOf(symbol.value)] = symbol;
  }

  /// One of frequency 0 if the table lacks the value.
  [[nodiscard]] const Symbol& find(std::uint32_t value) const { return places_[placeOf(value)]; }
  [[nodiscard]] const Symbol& escape() const { return escape_; }

 private:
  [[nodiscard]] std::size_t placeOf(std::uint32_t value) const {
    std::size_t place = value * 0x9E3779B97F4A7C15 >> (64 - bits_);
    while (places_[place].value != value && places_[place].frequency != 0) place = (place + 1) & (places_.size() - 1);
    return place;
  }

  Symbol escape_;
  std::size_t bits_;
  std::vector<Symbol> places_;
};

/// Gives up once a part is full, or a value has no code.
void encodeRans(const BlockRecord& record, std::span<std::uint32_t> payload, const Counts& external,
                const BlockValues& values) {
  const ValueIndex index(tableOf(record, payload, external));
  const BitFields literalFields = BitFields::ofLiterals(record);
  const auto literals = payload.last(record.literalWords);
  std::uint32_t* next = payload.data() + record.dictionaryWords + record.idleWords;
  const std::uint32_t* const statesStart =
      payload.data() + record.dictionaryWords + record.dataWords - 2 * record.states;
  const std::uint64_t limit = record.lowestState() >> record.bits << 32;
  const std::uint32_t bits = record.bits;
  std::uint32_t literalCount = 0;
  std::vector<std::uint64_t> states(record.states, record.lowestState());
  std::array<std::uint32_t, kStripValues> strip{};
  for (std::size_t end = record.count; end != 0;) {
    const std::size_t first = (end - 1) / kStripValues * kStripValues;
    values.load(first, std::span(strip).first(end - first));
    for (std::size_t at = std::exchange(end, first) - first; at-- != 0;) {
      const Symbol* symbol = &index.find(strip[at]);
      if (symbol->frequency == 0) [[unlikely]] {
        symbol = &index.escape();
        if (symbol->frequency == 0 || literalCount == record.literalCount) return;
        literalFields.put(literals, literalCount++, strip[at]);
      }
      std::uint64_t& state = states[at & (states.size() - 1)];
      const std::uint64_t gives = state >= limit * symbol->frequency ? 1 : 0;
      *next = static_cast<std::uint32_t>(state);
      next += gives;
      if (next > statesStart) return;
      const std::uint64_t kept = state >> (32 * gives);
      state = (kept / symbol->frequency << bits) + kept % symbol->frequency + symbol->start;
    }
  }
  for (std::size_t state = states.size(); state-- != 0;) {
    *next++ = static_cast<std::uint32_t>(states[state] >> 32);
    *next++ = static_cast<std::uint32_t>(states[state]);
  }
}

}  // namespace

void encodeBlock(const BlockRecord& record, std::span<std::uint32_t> payload, const Counts& external,
                 const BlockValues& values) {
  if (record.count == 0) return;
  if (record.mode == Mode::entropy) return encodeRans(record, payload, external, values);
  const auto data = payload.subspan(record.dictionaryWords, record.dataWords);
  const BitFields fields = BitFields::ofData(record);
  std::array<std::uint32_t, kStripValues> room{};
  for (std::size_t first = 0; first < record.count; first += kStripValues) {
    const std::span strip(room.data(), std::min(kStripValues, record.count - first));
    values.load(first, strip);
    for (std::size_t at = 0; at < strip.size(); ++at) fields.put(data, first + at, strip[at]);
  }
  if (fields.bits == 0 && !data.empty()) data.front() = room.front() - fields.offset;
}

}  // namespace tpczip::detail::ctf
