#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ctf/rans_loops.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {
namespace {

std::vector<SlotGroup> slotGroupsOf(const SymbolTable& table, std::uint32_t bits) {
  std::vector<SlotGroup> groups(((std::size_t{1} << bits) - 1) / kSlotsInGroup + 1);
  for (const Symbol& symbol : table) {
    if (symbol.range.frequency == 0) continue;
    const std::uint32_t last = symbol.range.start + symbol.range.frequency - 1;
    groups[last / kSlotsInGroup].ends |= std::uint64_t{1} << last % kSlotsInGroup;
    groups[last / kSlotsInGroup].after = &symbol + 1;
  }
  const Symbol* after = table.data();
  for (SlotGroup& group : groups) group.after = after = group.ends == 0 ? after : group.after;
  return groups;
}

[[noreturn]] void failStream(const std::string& cause) {
  failFile("is damaged, or its dictionary is the wrong one: " + cause);
}

/// Takes the data and the literals from their ends.
class RansDecoder {
 public:
  RansDecoder(const BlockRecord& record, std::span<const std::uint32_t> payload, const SymbolTable& table)
      : record_(record),
        escape_(&table.back()),
        groups_(slotGroupsOf(table, record.bits)),
        data_(payload.data() + record.dictionaryWords),
        literals_(payload.last(record.literalWords)),
        wordsLeft_(record.dataWords),
        literalsLeft_(record.literalCount),
        states_(record.states),
        escaped_(std::min<std::size_t>(record.count, kStripValues)) {
    for (std::uint64_t& state : states_) {
      state = data_[wordsLeft_ - 1] | std::uint64_t{data_[wordsLeft_ - 2]} << 32;
      wordsLeft_ -= 2;
    }
  }

  void decode(std::span<std::uint32_t> values) {
    if (std::cmp_less(wordsLeft_, values.size() + kSlackWords) && lastWords_.empty()) padLastWords();
    StripDecoding strip{
        {states_, record_.lowestState(), record_.bits}, groups_.data(), escape_, data_ + wordsLeft_, escaped_.data()};
    loops_.decode(strip, values);
    for (std::uint32_t* value : std::span(escaped_.data(), strip.escaped)) *value = nextLiteral();
    wordsLeft_ = strip.data - data_;
    if (wordsLeft_ < 0) failStream("its data runs out");
  }

  /// Gives the idle words.
  [[nodiscard]] std::uint32_t checkEnd() const {
    const std::uint32_t mostIdleWords = record_.ansVersion == 0 ? 1 : record_.idleWords;
    if (wordsLeft_ < record_.idleWords) failStream("its data runs out");
    if (wordsLeft_ > mostIdleWords || literalsLeft_ != 0) failStream("some of its data or literals are left over");
    if (std::ranges::count(states_, record_.lowestState()) != record_.states)
      failStream("its states do not end where they began");
    return static_cast<std::uint32_t>(wordsLeft_);
  }

 private:
  /// Puts a strip of zeros before them, so that a damaged stream can be noticed after the strip.
  void padLastWords() {
    const std::size_t zeros = escaped_.size() + kSlackWords;
    lastWords_.resize(zeros);
    lastWords_.insert(lastWords_.end(), data_, data_ + wordsLeft_);
    data_ = lastWords_.data() + zeros;
  }

  std::uint32_t nextLiteral() {
    if (literalsLeft_ == 0) failStream("its literals run out");
    return BitFields::ofLiterals(record_).get(literals_, --literalsLeft_);
  }

  BlockRecord record_;
  RansLoops loops_ = fastestRansLoops();
  const Symbol* escape_;
  std::vector<SlotGroup> groups_;
  Words lastWords_;
  const std::uint32_t* data_;
  std::span<const std::uint32_t> literals_;
  std::int64_t wordsLeft_;
  std::uint64_t literalsLeft_;
  std::vector<std::uint64_t> states_;
  std::vector<std::uint32_t*> escaped_;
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

std::uint32_t decodeBlock(const BlockRecord& record, std::span<const std::uint32_t> payload, const SymbolTable& table,
                          const BlockValues& values) {
  if (record.count == 0) return record.idleWords;
  if (record.mode == Mode::entropy) {
    RansDecoder decoder(record, payload, table);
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
