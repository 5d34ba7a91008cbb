#include "ctf/recipe.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "ctf/block_coding.hpp"
#include "ctf/own_dictionary.hpp"
#include "ctf/word_list.hpp"
#include "system/workers.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

/// In a recipe alone: entropy coded, with an embedded dictionary that the values give. The first kept word stands for
/// it.
constexpr Mode kModeWithoutDictionary{5};

struct BlockRecipe {
  std::uint64_t offset;  ///< 0 for a payload that is not cut out of the file.
  std::uint64_t hash;
  BlockRecord record;
  std::uint32_t keptWords;
};

/// A recipe, taken apart.
struct RecipeParts {
  bool combined = false;
  std::array<BlockRecipe, kColumnBlocks> blocks{};
  std::array<Words, kColumnBlocks> kept{};

  static RecipeParts of(const Words& recipe) {
    WordReader reader(recipe);
    RecipeParts parts{reader.next<std::uint32_t>() != 0, reader.next<decltype(blocks)>()};
    for (std::size_t block = 0; block < kColumnBlocks; ++block) {
      const auto words = reader.take(parts.blocks[block].keptWords);
      parts.kept[block].assign(words.begin(), words.end());
    }
    return parts;
  }

  [[nodiscard]] Words words() const {
    Words all{combined ? 1U : 0U};
    for (const BlockRecipe& block : blocks) append(all, block);
    for (const Words& words : kept) all.insert(all.end(), words.begin(), words.end());
    return all;
  }

  void keep(std::size_t block, Words words) {
    blocks[block].keptWords = static_cast<std::uint32_t>(words.size());
    kept[block] = std::move(words);
  }

  /// If not, following the recipe could overrun the column or claim much memory.
  [[nodiscard]] bool fitsColumn(std::size_t block, const FrameHeader& header, std::uint64_t knownWords) const {
    constexpr std::uint64_t kMostWordsOfValue = 2;
    constexpr std::uint64_t kMostWordsOfStates = 1024;
    const std::uint64_t values = valuesInBlock(header, block, combined);
    const BlockRecord& record = blocks[block].record;
    return record.count <= values && knownWords <= record.words() &&
           record.words() - knownWords <= kMostWordsOfValue * values + kMostWordsOfStates;
  }

  void checkBlock(std::size_t block, const FrameHeader& header, std::uint64_t knownWords) const {
    checkRecord(blocks[block].record);
    if (!fitsColumn(block, header, knownWords)) failFile("is damaged: its recipe does not fit the frame's counts");
  }

  /// For a checked block.
  void dropDictionary(std::size_t block, const HostCompressedFrame& columns) {
    BlockRecord& record = blocks[block].record;
    if (record.mode != Mode::entropy || record.count == 0 || record.dictionaryWords == 0 ||
        kept[block].size() != std::uint64_t{record.dictionaryWords} + record.idleWords)
      return;
    const std::optional<std::uint32_t> sorted =
        findSortedSymbols(record, {columns, block, combined}, std::span(kept[block]).first(record.dictionaryWords));
    if (!sorted) return;
    Words shorter{*sorted};
    if (record.idleWords != 0) shorter.push_back(kept[block].back());
    keep(block, std::move(shorter));
    record.mode = kModeWithoutDictionary;
  }

  /// Checks the block too.
  void restoreDictionary(std::size_t block, const HostCompressedFrame& columns) {
    BlockRecord& record = blocks[block].record;
    if (record.mode != kModeWithoutDictionary) return checkBlock(block, columns.header, kept[block].size());
    record.mode = Mode::entropy;
    checkBlock(block, columns.header, record.dictionaryWords);
    if (record.count == 0 || kept[block].size() != std::uint64_t{1} + record.idleWords)
      failFile("is damaged: its recipe has no place for a dictionary");
    Words words = dictionaryOfValues(record, {columns, block, combined}, kept[block].front());
    if (words.size() != record.dictionaryWords)
      failFile("does not give the original's dictionary: the archive is damaged");
    if (record.idleWords != 0) words.push_back(kept[block].back());
    keep(block, std::move(words));
  }
};

std::uint64_t hashOf(const Words& words) { return hashBytes(words.data(), words.size() * sizeof(std::uint32_t)); }

/// Calls tableFor(payload), if anything is left to code.
template <class TableFor>
Words remade(const BlockRecord& record, Words payload, const TableFor& tableFor, const BlockValues& values) {
  if (payload.size() == record.words()) return payload;
  payload.resize(record.words());
  encodeBlock(record, payload, *tableFor(payload), values);
  return payload;
}

}  // namespace

Recipe provenRecipe(const CtfFrame& frame, const HostCompressedFrame& columns, unsigned threads) {
  RecipeParts parts{frame.entry.dictionary.combined};
  std::array<bool, kColumnBlocks> comesBack{};
  runJobs(kColumnBlocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    const BlockRecord& record = frame.entry.blocks[block];
    const auto& [words, offset] = frame.payloads[block];
    const auto leading =
        std::min<std::uint64_t>(std::uint64_t{record.dictionaryWords} + record.idleWords, words.size());
    parts.blocks[block] = {offset.value_or(0), hashOf(words), record, 0};
    parts.keep(block, Words(words.data(), words.data() + leading));
    const auto table = [&](const Words& /*payload*/) { return frame.tables[block]; };
    comesBack[block] = parts.fitsColumn(block, columns.header, leading) &&
                       remade(record, parts.kept[block], table, {columns, block, parts.combined}) == words;
    if (comesBack[block]) {
      parts.dropDictionary(block, columns);
    } else {
      parts.keep(block, words);
    }
  });
  return {parts.words(), static_cast<std::size_t>(std::ranges::count(comesBack, false))};
}

Words withoutDictionaries(const Words& recipe, const HostCompressedFrame& columns, unsigned threads) {
  RecipeParts parts = RecipeParts::of(recipe);
  runJobs(kColumnBlocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    if (parts.blocks[block].record.mode != Mode::entropy) return;
    within(blockPlace(block), [&] { parts.checkBlock(block, columns.header, parts.kept[block].size()); });
    parts.dropDictionary(block, columns);
  });
  return parts.words();
}

bool promiseSamePayloads(const Words& recipe, const Words& other) {
  const auto promise = [](const BlockRecipe& block) { return std::pair(block.offset, block.hash); };
  return std::ranges::equal(RecipeParts::of(recipe).blocks, RecipeParts::of(other).blocks, {}, promise, promise);
}

std::vector<Payload> remakePayloads(const Words& recipe, const HostCompressedFrame& columns,
                                    const DictionaryCounts& external, unsigned threads) {
  RecipeParts parts = RecipeParts::of(recipe);
  std::vector<Payload> payloads(kColumnBlocks);
  runJobs(kColumnBlocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    within(blockPlace(block), [&] {
      parts.restoreDictionary(block, columns);
      const BlockRecipe& each = parts.blocks[block];
      const auto table = [&](const Words& payload) { return tableOf(each.record, payload, external[block]); };
      payloads[block].words =
          remade(each.record, std::move(parts.kept[block]), table, {columns, block, parts.combined});
      if (each.offset != 0) payloads[block].offset = each.offset;
      if (hashOf(payloads[block].words) != each.hash)
        failFile("does not give the original's payload: the archive is damaged");
    });
  });
  return payloads;
}

}  // namespace tpczip::detail::ctf
