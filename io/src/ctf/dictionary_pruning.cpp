#include "ctf/dictionary_pruning.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <unordered_set>
#include <vector>

#include "ctf/block_coding.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

struct UseOfTable {
  std::set<SharedTable> tables;  ///< One for each version and precision that the frames have.
  std::unordered_set<std::uint32_t> values;
  std::vector<std::uint64_t> hashes;  ///< Of each frame's values.
};

std::array<UseOfTable, kColumnBlocks> useOfTables(CtfFile& file, const DictionaryCounts& dictionary) {
  std::array<UseOfTable, kColumnBlocks> uses;
  for (std::uint64_t index = 0; index < file.entries(); ++index) {
    const Entry entry = file.describe(index);
    const std::vector<Payload> payloads = file.payloads(entry);
    for (std::size_t block = 0; block < kColumnBlocks; ++block) {
      const BlockRecord& record = entry.blocks[block];
      if (!record.needsDictionary()) continue;
      Words values(record.count);
      within(file.placeOf(index) + ": " + blockPlace(block), [&] {
        const SharedTable table = dictionary[block].tableFor(record);
        decodeBlock(record, payloads[block].words, *table, BlockValues(values));
        uses[block].tables.insert(table);
      });
      uses[block].values.insert(values.begin(), values.end());
      uses[block].hashes.push_back(hashBytes(values.data(), values.size() * sizeof(std::uint32_t)));
    }
  }
  return uses;
}

Counts prunedFrequencies(const SymbolTable& table, const std::unordered_set<std::uint32_t>& used) {
  Counts frequencies;
  bool followsUnused = false;
  for (const Symbol& symbol : std::span(table).first(table.size() - 1)) {
    const bool isUnused = !used.contains(symbol.value);
    if (!isUnused || !followsUnused) frequencies.push_back({static_cast<std::int32_t>(symbol.value), 0});
    frequencies.back().count += symbol.range.frequency;
    followsUnused = isUnused;
  }
  const std::int32_t last = frequencies.empty() ? 0 : frequencies.back().value;
  frequencies.push_back({last, table.back().range.frequency});
  frequencies.push_back({last, 0});
  return frequencies;
}

}  // namespace

DictionaryCounts prunedDictionary(CtfFile& file, const DictionaryCounts& whole) {
  const auto before = useOfTables(file, whole);
  DictionaryCounts pruned;
  for (std::size_t block = 0; block < kColumnBlocks; ++block) {
    const UseOfTable& use = before[block];
    if (use.tables.size() == 1) pruned[block] = ExternalCounts(prunedFrequencies(**use.tables.begin(), use.values));
    if (use.tables.size() > 1) pruned[block] = whole[block];
  }
  // A value that is decoded from the same slots is also encoded into them, and no literal has become a symbol.
  const bool givesTheSame =
      std::ranges::equal(before, useOfTables(file, pruned), {}, &UseOfTable::hashes, &UseOfTable::hashes);
  return givesTheSame ? pruned : whole;
}

}  // namespace tpczip::detail::ctf
