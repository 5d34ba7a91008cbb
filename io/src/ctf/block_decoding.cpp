#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "system/context.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Finds the symbol of a slot. A table may have a million slots, so a coarser one is looked up, and searched on from.
class SlotIndex {
 public:
  SlotIndex(const SymbolTable& table, const BlockRecord& record) : symbols_(table.data()) {
    constexpr std::uint32_t kMostBits = 15;
    shift_ = record.bits - std::min({record.bits, kMostBits, static_cast<std::uint32_t>(std::bit_width(record.count))});
    first_.resize((std::size_t{1} << (record.bits - shift_)) + 1);
    std::uint32_t symbol = 0;
    for (std::size_t bucket = 0; bucket < first_.size(); ++bucket) {
      while (symbol + 1 < table.size() && table[symbol + 1].start <= bucket << shift_) ++symbol;
      first_[bucket] = symbol;
    }
  }

  [[nodiscard]] const Symbol* find(std::uint32_t slot) const {
    const Symbol* symbol = symbols_ + first_[slot >> shift_];
    if (slot - symbol->start < symbol->frequency) [[likely]]
      return symbol;
    return std::ranges::upper_bound(symbol, symbols_ + first_[(slot >> shift_) + 1] + 1, slot, {}, &Symbol::start) - 1;
  }

 private:
  const Symbol* symbols_;
  std::uint32_t shift_;
  std::vector<std::uint32_t> first_;
};

[[noreturn]] void failStream(const std::string& cause) {
  failFile("is damaged, or its dictionary is the wrong one: " + cause);
}

/// Takes the data and the literals from their ends.
class RansDecoder {
 public:
  RansDecoder(const BlockRecord& record, std::span<const std::uint32_t> payload, const Counts& external)
      : record_(record),
        table_(tableOf(record, payload, external)),
        index_(table_, record),
        data_(payload.data() + record.dictionaryWords),
        literals_(payload.last(record.literalWords)),
        wordsLeft_(record.dataWords),
        literalsLeft_(record.literalCount) {
    for (std::uint32_t state = 0; state < record.states; ++state, wordsLeft_ -= 2) {
      states_[state] = data_[wordsLeft_ - 1] | std::uint64_t{data_[wordsLeft_ - 2]} << 32;
    }
  }

  void decode(std::span<std::uint32_t> values) {
    const std::uint32_t bits = record_.bits;
    const std::size_t lastState = record_.states - 1;
    const std::uint64_t lowest = record_.lowestState();
    const Symbol* const escape = &table_.back();
    std::int64_t left = wordsLeft_;
    for (std::size_t at = 0; at < values.size(); ++at) {
      std::uint64_t state = states_[at & lastState];
      const auto slot = static_cast<std::uint32_t>(state) & ((1U << bits) - 1);
      const Symbol* const symbol = index_.find(slot);
      state = symbol->frequency * (state >> bits) + (slot - symbol->start);
      // Without a branch, which no processor could predict.
      const std::uint64_t takes = state < lowest ? 1 : 0;
      left -= static_cast<std::int64_t>(takes);
      states_[at & lastState] = state << (32 * takes) | (data_[std::max<std::int64_t>(left, 0)] & -takes);
      values[at] = symbol == escape ? nextLiteral() : symbol->value;
    }
    if (left < 0) failStream("its data runs out");
    wordsLeft_ = left;
  }

  void checkEnd() const {
    if (wordsLeft_ != record_.idleWords || literalsLeft_ != 0) failStream("some of its data or literals are left over");
    if (std::count(states_.begin(), states_.begin() + record_.states, record_.lowestState()) != record_.states)
      failStream("its states do not end where they began");
  }

 private:
  std::uint32_t nextLiteral() {
    if (literalsLeft_ == 0) failStream("its literals run out");
    return BitFields::ofLiterals(record_).get(literals_, --literalsLeft_);
  }

  BlockRecord record_;
  SymbolTable table_;
  SlotIndex index_;
  const std::uint32_t* data_;
  std::span<const std::uint32_t> literals_;
  std::int64_t wordsLeft_;
  std::uint64_t literalsLeft_;
  std::array<std::uint64_t, 128> states_{};
};

/// Calls fill(first, strip) for each strip, and stores it.
template <class Fill>
void storeStrips(std::size_t count, const BlockValues& values, const Fill& fill) {
  std::array<std::uint32_t, kStripValues> room{};
  for (std::size_t first = 0; first < count; first += kStripValues) {
    const std::span strip(room.data(), std::min(kStripValues, count - first));
    fill(first, strip);
    values.store(first, strip);
  }
}

}  // namespace

void decodeBlock(const BlockRecord& record, std::span<const std::uint32_t> payload, const Counts& external,
                 const BlockValues& values) {
  if (record.count == 0) return;
  if (record.mode == Mode::entropy) {
    RansDecoder decoder(record, payload, external);
    storeStrips(record.count, values,
                [&](std::size_t /*first*/, std::span<std::uint32_t> strip) { decoder.decode(strip); });
    return decoder.checkEnd();
  }
  const auto data = payload.subspan(record.dictionaryWords, record.dataWords);
  BitFields fields = BitFields::ofData(record);
  if (fields.bits == 0 && !data.empty()) fields.offset += data.front();
  storeStrips(record.count, values, [&](std::size_t first, std::span<std::uint32_t> strip) {
    for (std::size_t at = 0; at < strip.size(); ++at) strip[at] = fields.get(data, first + at);
  });
}

}  // namespace tpczip::detail::ctf
