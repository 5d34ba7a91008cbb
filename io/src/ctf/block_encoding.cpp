#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ctf/rans_loops.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Gives up once a part is full, or a value has no code.
void encodeRans(const BlockRecord& record, std::span<std::uint32_t> payload, const SymbolTable& table,
                const BlockValues& values) {
  const RansLoops loops = fastestRansLoops();
  ValueIndex index(table, record.count);
  const std::uint32_t mostLiterals = table.back().range.frequency == 0 ? 0 : record.literalCount;
  std::uint32_t* next = payload.data() + record.dictionaryWords + record.idleWords;
  const std::uint32_t* const statesStart =
      payload.data() + record.dictionaryWords + record.dataWords - 2 * record.states;
  std::vector<std::uint64_t> states(record.states, record.lowestState());
  Words strip(std::min<std::size_t>(record.count, kStripValues));
  Words words(strip.size() + kSlackWords);
  for (std::size_t end = record.count; end != 0;) {
    const std::size_t first = (end - 1) / kStripValues * kStripValues;
    const std::span taken(strip.data(), std::exchange(end, first) - first);
    values.load(first, taken);
    std::uint32_t* const given = loops.encode({states, record.lowestState(), record.bits}, index, taken, words.data());
    if (given - words.data() > statesStart - next || index.literals().size() > mostLiterals) return;
    next = std::copy(words.data(), given, next);
  }
  for (const std::uint64_t state : states) {
    *next++ = static_cast<std::uint32_t>(state >> 32);
    *next++ = static_cast<std::uint32_t>(state);
  }
  const BitFields fields = BitFields::ofLiterals(record);
  for (std::size_t at = 0; at < index.literals().size(); ++at)
    fields.put(payload.last(record.literalWords), at, index.literals()[at]);
}

}  // namespace

void encodeBlock(const BlockRecord& record, std::span<std::uint32_t> payload, const SymbolTable& table,
                 const BlockValues& values) {
  if (record.count == 0) return;
  if (record.mode == Mode::entropy) return encodeRans(record, payload, table, values);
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
