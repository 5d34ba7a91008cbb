#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Finds the symbol of a slot. A table may have a million slots, so a coarser one is looked up, and searched on from.
struct SlotIndex {
  const Symbol* symbols;
  const std::uint32_t* first;
  std::uint32_t shift;

  static SlotIndex of(const SymbolTable& table, const BlockRecord& record, Words& memory) {
    constexpr std::uint32_t kMostBits = 16;
    const std::uint32_t shift =
        record.bits - std::min({record.bits, kMostBits, static_cast<std::uint32_t>(std::bit_width(record.count))});
    memory.assign((std::size_t{1} << (record.bits - shift)) + 1, static_cast<std::uint32_t>(table.size() - 1));
    const auto firstFrom = [&](std::uint32_t slot) { return memory.begin() + ((slot + (1U << shift) - 1) >> shift); };
    for (std::uint32_t symbol = 0; symbol + 1 < table.size(); ++symbol)
      std::fill(firstFrom(table[symbol].start), firstFrom(table[symbol + 1].start), symbol);
    return {table.data(), memory.data(), shift};
  }

  [[nodiscard]] const Symbol* find(std::uint32_t slot) const {
    const Symbol* symbol = symbols + first[slot >> shift];
    symbol += slot - symbol->start >= symbol->frequency ? 1 : 0;  // The usual miss, without a branch.
    if (slot - symbol->start < symbol->frequency) [[likely]]
      return symbol;
    return std::ranges::upper_bound(symbol, symbols + first[(slot >> shift) + 1] + 1, slot, {}, &Symbol::start) - 1;
  }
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
        index_(SlotIndex::of(table_, record, indexMemory_)),
        data_(payload.data() + record.dictionaryWords),
        literals_(payload.last(record.literalWords)),
        wordsLeft_(record.dataWords),
        literalsLeft_(record.literalCount) {
    for (std::uint32_t state = 0; state < record.states; ++state, wordsLeft_ -= 2) {
      states_[state] = data_[wordsLeft_ - 1] | std::uint64_t{data_[wordsLeft_ - 2]} << 32;
    }
  }

  void decode(std::span<std::uint32_t> values) {
    // Copies, since a store of a value could alias the members.
    const SlotIndex index = index_;
    const std::uint32_t* const data = data_;
    const std::uint32_t bits = record_.bits;
    const std::size_t lastState = record_.states - 1;
    const std::uint64_t lowest = record_.lowestState();
    const Symbol* const escape = &table_.back();
    std::int64_t left = wordsLeft_;
    for (std::size_t at = 0; at < values.size(); ++at) {
      std::uint64_t state = states_[at & lastState];
      const auto slot = static_cast<std::uint32_t>(state) & ((1U << bits) - 1);
      const Symbol* const symbol = index.find(slot);
      state = symbol->frequency * (state >> bits) + (slot - symbol->start);
      // The word is loaded whether or not it is needed: no processor could predict a branch here.
      const std::uint64_t refilled = state << 32 | data[std::max<std::int64_t>(left - 1, 0)];
      const std::uint64_t takes = -static_cast<std::uint64_t>(state < lowest);
      left += static_cast<std::int64_t>(takes);
      states_[at & lastState] = state ^ ((state ^ refilled) & takes);
      values[at] = symbol == escape ? nextLiteral() : symbol->value;
    }
    if (left < 0) failStream("its data runs out");
    wordsLeft_ = left;
  }

  /// Gives the idle words.
  [[nodiscard]] std::uint32_t checkEnd() const {
    const std::uint32_t mostIdleWords = record_.ansVersion == 0 ? 1 : record_.idleWords;
    if (wordsLeft_ < record_.idleWords) failStream("its data runs out");
    if (wordsLeft_ > mostIdleWords || literalsLeft_ != 0) failStream("some of its data or literals are left over");
    if (std::count(states_.begin(), states_.begin() + record_.states, record_.lowestState()) != record_.states)
      failStream("its states do not end where they began");
    return static_cast<std::uint32_t>(wordsLeft_);
  }

 private:
  std::uint32_t nextLiteral() {
    if (literalsLeft_ == 0) failStream("its literals run out");
    return BitFields::ofLiterals(record_).get(literals_, --literalsLeft_);
  }

  BlockRecord record_;
  SymbolTable table_;
  Words indexMemory_;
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

std::uint32_t decodeBlock(const BlockRecord& record, std::span<const std::uint32_t> payload, const Counts& external,
                          const BlockValues& values) {
  if (record.count == 0) return record.idleWords;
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
  return 0;
}

}  // namespace tpczip::detail::ctf
