// The input is a block's record, an external dictionary, and words. They are decoded as a payload, and also coded as
// values, which must then come back, also with a dictionary that is worked out from them.

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "accepts.hpp"
#include "ctf/block_coding.hpp"
#include "ctf/own_dictionary.hpp"
#include "mutated_frame.hpp"

namespace {

namespace ctf = tpczip::detail::ctf;
using tpczip::test::accepts;
using tpczip::test::Changes;

ctf::BlockRecord recordFrom(Changes& input) {
  return {input.take(1) % 2,
          static_cast<ctf::Mode>(std::max(input.take(1) % 12, 6U) - 6),
          input.take(2) % 5000,
          input.take(1),
          1U << input.take(1) % 4,
          1U << input.take(1) % 8,
          input.take(1) % 36,
          static_cast<std::int32_t>(input.take(4)),
          static_cast<std::int32_t>(input.take(4)),
          static_cast<std::int32_t>(input.take(4)),
          input.take(1) % 36,
          input.take(1) % 2 * input.take(1),
          0,
          input.take(1),
          input.take(1) % 2};
}

/// What is found for a dictionary must give it again.
ctf::SymbolTable ownTable(ctf::BlockRecord record, ctf::Words values, std::uint32_t sortedSymbols) {
  const ctf::Words dictionary = dictionaryOfValues(record, ctf::BlockValues(values), sortedSymbols);
  const auto found = findSortedSymbols(record, ctf::BlockValues(values), dictionary);
  if (found && dictionaryOfValues(record, ctf::BlockValues(values), *found) != dictionary) std::abort();
  record.dictionaryWords = static_cast<std::uint32_t>(dictionary.size());
  record.min = static_cast<std::int32_t>(std::ranges::min(values));
  record.max = static_cast<std::int32_t>(std::ranges::max(values));
  return *tableOf(record, dictionary, {});
}

/// Codes the values with room to spare, and then closes the gap, as if their size had been known. With `sortedSymbols`
/// the table is that of their own dictionary.
void expectRoundTrip(ctf::BlockRecord record, const ctf::ExternalCounts& external, ctf::Words values,
                     std::optional<std::uint32_t> sortedSymbols) {
  record.mode = ctf::Mode::entropy;
  record.dictionaryWords = record.idleWords = record.literalOffset = 0;
  record.valueBytes = 4;
  record.literalBits = 32;
  record.count = record.literalCount = record.literalWords = static_cast<std::uint32_t>(values.size());
  record.dataWords = record.count + 2 * record.states;
  checkRecord(record);
  if (values.empty()) return;
  const ctf::SymbolTable table =
      sortedSymbols ? ownTable(record, values, *sortedSymbols) : *tableOf(record, {}, external);
  const auto isLiteral = [&](std::uint32_t value) {
    return std::none_of(table.begin(), table.end() - 1, [&](ctf::Symbol symbol) { return symbol.value == value; });
  };
  ctf::Words payload(record.words());
  encodeBlock(record, payload, table, ctf::BlockValues(values));
  record.literalCount = static_cast<std::uint32_t>(std::ranges::count_if(values, isLiteral));
  // The last word of the data is the low half of a state, which may be 0 as well.
  std::uint32_t used = record.dataWords;
  while (used > 2 * record.states && payload[used - 1] == 0 && payload[used - 2] == 0) --used;
  for (const std::uint32_t words : {used, used - 1}) {
    ctf::BlockRecord exact = record;
    exact.dataWords = std::max(words, 2 * record.states);
    ctf::Words closed(payload.begin(), payload.begin() + exact.dataWords);
    closed.insert(closed.end(), payload.end() - record.literalWords, payload.end());
    ctf::Words decoded(values.size());
    if (accepts([&] { decodeBlock(exact, closed, table, ctf::BlockValues(decoded)); }) && decoded == values) return;
  }
  std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Changes input(data, std::min<std::size_t>(size, 4096));
  ctf::BlockRecord record = recordFrom(input);
  ctf::Words counts(input.take(1) % 64);
  for (std::uint32_t& count : counts) count = input.take(1) << input.take(1) % 25;
  ctf::Words words;
  while (input.left()) words.push_back(input.take(4));
  record.dataWords = static_cast<std::uint32_t>(words.size() - std::min<std::size_t>(words.size(), record.words()));
  words.resize(record.words());
  const ctf::ExternalCounts external(ctf::countsFrom(counts, 0));
  ctf::Words values(record.count);
  accepts([&] {
    checkRecord(record);
    const ctf::SharedTable table = tableOf(record, words, external);
    accepts([&] { decodeBlock(record, words, *table, ctf::BlockValues(values)); });
    ctf::Words again = words;
    encodeBlock(record, again, *table, ctf::BlockValues(values));
  });
  for (std::uint32_t& word : words) word %= 80;
  accepts([&] { expectRoundTrip(record, external, words, std::nullopt); });
  accepts([&] { expectRoundTrip(record, external, words, record.literalCount); });
  return 0;
}
