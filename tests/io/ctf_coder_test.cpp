#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "ctf/block_coding.hpp"
#include "ctf/own_dictionary.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/testing_switches.hpp"

namespace tpczip::detail::ctf {
namespace {

struct CodedBlock {
  BlockRecord record;
  Words payload;
};

/// The textbook's encoder, with literals of 32 bits.
CodedBlock codedPlainly(BlockRecord record, const SymbolTable& table, const Words& values) {
  std::map<std::uint32_t, Range> ranges;
  for (const Symbol& symbol : std::span(table).first(table.size() - 1)) ranges[symbol.value] = symbol.range;
  std::vector<std::uint64_t> states(record.states, record.lowestState());
  Words data;
  Words literals;
  for (std::size_t at = values.size(); at-- != 0;) {
    if (!ranges.contains(values[at])) literals.push_back(values[at]);
    const auto [start, frequency] = ranges.contains(values[at]) ? ranges[values[at]] : table.back().range;
    std::uint64_t& state = states[at % states.size()];
    if (state >= (record.lowestState() >> record.bits << 32) * frequency) {
      data.push_back(static_cast<std::uint32_t>(state));
      state >>= 32;
    }
    state = (state / frequency << record.bits) + state % frequency + start;
  }
  for (std::size_t state = states.size(); state-- != 0;)
    data.insert(data.end(),
                {static_cast<std::uint32_t>(states[state] >> 32), static_cast<std::uint32_t>(states[state])});
  record.dataWords = static_cast<std::uint32_t>(data.size());
  record.literalCount = record.literalWords = static_cast<std::uint32_t>(literals.size());
  data.insert(data.end(), literals.begin(), literals.end());
  return {record, data};
}

/// Mostly near 0, on both sides, with some from all of the range.
Words drawnValues(std::mt19937& random, std::size_t count, int spreadBits) {
  Words values(count);
  for (std::uint32_t& value : values)
    value = random() % 50 == 0 ? random() : (random() % (1U << spreadBits) >> random() % 4) - 3;
  return values;
}

Counts countsOfSome(const Words& values, std::size_t count) {
  std::map<std::int32_t, std::uint32_t> seen;
  for (const std::uint32_t value : std::span(values).first(count)) ++seen[static_cast<std::int32_t>(value)];
  Counts counts;
  for (const auto& [value, times] : seen) counts.push_back({value, times});
  return counts;
}

void expectTextbookWords(const BlockRecord& shape, const ExternalCounts& external, Words values) {
  const SharedTable table = tableOf(shape, {}, external);
  const auto [record, payload] = codedPlainly(shape, *table, values);
  for (const int bits : {128, 0}) {
    const int before = std::exchange(testingSwitches().mostVectorBits, bits);
    Words again(payload.size());
    encodeBlock(record, again, *table, BlockValues(values));
    EXPECT_EQ(again, payload);
    Words decoded(values.size());
    decodeBlock(record, payload, *table, BlockValues(decoded));
    EXPECT_EQ(decoded, values);
    testingSwitches().mostVectorBits = before;
  }
}

BlockRecord entropyRecord(std::uint32_t version, std::uint32_t states, std::uint32_t bits, std::uint32_t count) {
  return {.ansVersion = version,
          .mode = Mode::entropy,
          .count = count,
          .valueBytes = 4,
          .states = states,
          .bits = bits,
          .literalBits = 32};
}

TEST(CtfCoder, GivesTheTextbooksWordsAtEachVectorWidth) {
  std::mt19937 random(22);
  for (const auto& [version, states] : {std::pair{0U, 2U}, {1, 2}, {1, 16}, {1, 64}}) {
    for (const std::uint32_t count : {1, 15, 16, 17, 4096, 4097, 9000}) {
      for (const auto& [bits, spreadBits] : {std::pair{10U, 0}, {12, 5}, {20, 1}, {20, 14}}) {
        SCOPED_TRACE(testing::Message() << version << " " << states << " " << count << " " << bits);
        const Words values = drawnValues(random, count, spreadBits);
        expectTextbookWords(entropyRecord(version, states, bits, count),
                            ExternalCounts(countsOfSome(values, count / 2)), values);
      }
    }
  }
}

TEST(CtfCoder, StaysWithinAPayloadThatIsTooShort) {
  std::mt19937 random(23);
  Words values = drawnValues(random, 9000, 12);
  const BlockRecord shape = entropyRecord(1, 16, 18, 9000);
  const SharedTable table = tableOf(shape, {}, ExternalCounts(countsOfSome(values, values.size())));
  auto [record, payload] = codedPlainly(shape, *table, values);
  const std::uint32_t cut = record.dataWords / 2;
  record.dataWords -= cut;
  EXPECT_THROW(decodeBlock(record, std::span(payload).subspan(cut), *table, BlockValues(values)), Error);
  const Words before = payload;
  encodeBlock(record, std::span(payload).first(record.words()), *table, BlockValues(values));
  EXPECT_TRUE(std::ranges::equal(std::span(payload).last(cut), std::span(before).last(cut)));
}

TEST(CtfCoder, DictionaryOfValuesHasEachThatIsCommonEnough) {
  std::mt19937 random(24);
  Words values = drawnValues(random, 60'000, 16);
  const Counts counts = countsOfSome(values, values.size());
  BlockRecord record = entropyRecord(1, 16, 18, 60'000);
  record.min = counts.front().value;
  record.max = counts.back().value;
  Words dictionary = dictionaryOfValues(record, BlockValues(values), 100);
  record.dictionaryWords = static_cast<std::uint32_t>(dictionary.size());
  const SharedTable table = tableOf(record, dictionary, {});
  const Counts expected = embeddedFrequencies(counts, record.bits, 100);
  EXPECT_TRUE(std::ranges::equal(*table, expected, [](const Symbol& symbol, Count each) {
    return static_cast<std::int32_t>(symbol.value) == each.value && symbol.range.frequency == each.count;
  }));
  EXPECT_EQ(table->size(), counts.size() + 1);
  dictionary.front() ^= 1;
  EXPECT_FALSE(findSortedSymbols(record, BlockValues(values), dictionary));
}

TEST(CtfCoder, MakesEachTableOfAnExternalDictionaryOnce) {
  const ExternalCounts external(Counts{{1, 10}, {2, 30}});
  const SharedTable table = tableOf(entropyRecord(1, 16, 12, 100), {}, external);
  EXPECT_EQ(tableOf(entropyRecord(1, 2, 12, 7), {}, external), table);
  EXPECT_NE(tableOf(entropyRecord(1, 16, 13, 100), {}, external), table);
  EXPECT_NE(tableOf(entropyRecord(0, 2, 12, 100), {}, external), table);
}

}  // namespace
}  // namespace tpczip::detail::ctf
