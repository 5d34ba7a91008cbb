#include "ctf/block_coding.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "ctf/rans_loops.hpp"

namespace tpczip::detail::ctf {
namespace {

/// Calls give(words) for the data, piece by piece and with the states last, for as long as that gives true.
template <class Give>
bool encodeData(const BlockRecord& record, ValueIndex& index, const BlockValues& values, const Give& give) {
  const RansLoops loops = fastestRansLoops();
  std::vector<std::uint64_t> states(record.states, record.lowestState());
  Words strip(std::min<std::size_t>(record.count, kStripValues));
  Words words(strip.size() + kSlackWords);
  for (std::size_t end = record.count; end != 0;) {
    const std::size_t first = (end - 1) / kStripValues * kStripValues;
    const std::span taken(strip.data(), std::exchange(end, first) - first);
    values.load(first, taken);
    std::uint32_t* const given = loops.encode({states, record.lowestState(), record.bits}, index, taken, words.data());
    if (!give(std::span(words.data(), given))) return false;
  }
  words.clear();
  for (const std::uint64_t state : states)
    words.insert(words.end(), {static_cast<std::uint32_t>(state >> 32), static_cast<std::uint32_t>(state)});
  return give(std::span(words));
}

void putLiterals(const BlockRecord& record, const Words& literals, std::span<std::uint32_t> payload) {
  const BitFields fields = BitFields::ofLiterals(record);
  for (std::size_t at = 0; at < literals.size(); ++at) fields.put(payload.last(record.literalWords), at, literals[at]);
}

/// Gives up once a part is full, or a value has no code.
void encodeRans(const BlockRecord& record, std::span<std::uint32_t> payload, const SymbolTable& table,
                const BlockValues& values) {
  ValueIndex index(table, record.count);
  const std::uint32_t mostLiterals = table.back().range.frequency == 0 ? 0 : record.literalCount;
  auto room = payload.subspan(record.dictionaryWords, record.dataWords).subspan(record.idleWords);
  const bool fits = encodeData(record, index, values, [&](std::span<const std::uint32_t> words) {
    if (words.size() > room.size() || index.literals().size() > mostLiterals) return false;
    std::ranges::copy(words, room.begin());
    room = room.subspan(words.size());
    return true;
  });
  if (fits) putLiterals(record, index.literals(), payload);
}

}  // namespace

void encodeBlock(const BlockRecord& record, std::span<std::uint32_t> payload, const SymbolTable& table,
                 const BlockValues& values) {
  if (record.count == 0) return;
  if (record.mode == Mode::entropy) return encodeRans(record, payload, table, values);
  const auto data = payload.subspan(record.dictionaryWords, record.dataWords);
  const BitFields fields = BitFields::ofData(record);
  std::uint32_t startOfLastStrip = 0;
  loadStrips(record.count, values, [&](std::size_t first, std::span<const std::uint32_t> strip) {
    for (std::size_t at = 0; at < strip.size(); ++at) fields.put(data, first + at, strip[at]);
    startOfLastStrip = strip.front();
  });
  if (fields.bits == 0 && !data.empty()) data.front() = startOfLastStrip - fields.offset;
}

void appendRans(BlockRecord& record, Words& payload, const SymbolTable& table, const BlockValues& values) {
  ValueIndex index(table, record.count);
  encodeData(record, index, values, [&](std::span<const std::uint32_t> words) {
    payload.insert(payload.end(), words.begin(), words.end());
    return true;
  });
  record.dataWords = static_cast<std::uint32_t>(payload.size() - record.dictionaryWords);
  record.literalCount = static_cast<std::uint32_t>(index.literals().size());
  record.literalWords = BitFields::ofLiterals(record).wordsFor(record.literalCount);
  payload.resize(record.words());
  putLiterals(record, index.literals(), payload);
}

}  // namespace tpczip::detail::ctf
