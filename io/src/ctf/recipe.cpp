#include "ctf/recipe.hpp"

#include "ctf/block_coding.hpp"
#include "ctf/word_list.hpp"
#include "system/workers.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

struct BlockRecipe {
  std::uint64_t offset;  ///< 0 for a payload that is not cut out of the file.
  std::uint64_t hash;
  BlockRecord record;
  std::uint32_t keptWords;
};

std::uint64_t hashOf(const Words& words) { return hashBytes(words.data(), words.size() * sizeof(std::uint32_t)); }

/// Calls tableFor(payload), if anything is left to code.
template <class TableFor>
Words remade(const BlockRecord& record, std::span<const std::uint32_t> kept, const TableFor& tableFor,
             const BlockValues& values) {
  Words payload(record.words());
  std::ranges::copy(kept, payload.begin());
  if (kept.size() < payload.size()) encodeBlock(record, payload, *tableFor(payload), values);
  return payload;
}

/// If not, following the recipe could overrun the column or claim much memory.
bool fitsColumn(const BlockRecipe& recipe, std::uint64_t values) {
  constexpr std::uint64_t kMostWordsOfValue = 2;
  constexpr std::uint64_t kMostWordsOfStates = 1024;
  const BlockRecord& record = recipe.record;
  return record.count <= values && recipe.keptWords <= record.words() &&
         record.words() - recipe.keptWords <= kMostWordsOfValue * values + kMostWordsOfStates;
}

}  // namespace

Recipe provenRecipe(const CtfFrame& frame, const HostCompressedFrame& columns, unsigned threads) {
  const bool combined = frame.entry.dictionary.combined;
  std::array<BlockRecipe, kColumnBlocks> blocks{};
  std::array<bool, kColumnBlocks> comesBack{};
  runJobs(kColumnBlocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    const BlockRecord& record = frame.entry.blocks[block];
    const auto& [words, offset] = frame.payloads[block];
    const auto leading = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(std::uint64_t{record.dictionaryWords} + record.idleWords, words.size()));
    blocks[block] = {offset.value_or(0), hashOf(words), record, leading};
    const auto table = [&](const Words& /*payload*/) { return frame.tables[block]; };
    comesBack[block] = fitsColumn(blocks[block], valuesInBlock(columns.header, block, combined)) &&
                       remade(record, std::span(words).first(leading), table, {columns, block, combined}) == words;
    if (!comesBack[block]) blocks[block].keptWords = static_cast<std::uint32_t>(words.size());
  });
  Recipe recipe{{combined ? 1U : 0U}, static_cast<std::size_t>(std::ranges::count(comesBack, false))};
  for (const BlockRecipe& block : blocks) append(recipe.words, block);
  for (std::size_t block = 0; block < kColumnBlocks; ++block) {
    const auto kept = std::span(frame.payloads[block].words).first(blocks[block].keptWords);
    recipe.words.insert(recipe.words.end(), kept.begin(), kept.end());
  }
  return recipe;
}

std::vector<Payload> remakePayloads(const Words& recipe, const HostCompressedFrame& columns,
                                    const DictionaryCounts& external, unsigned threads) {
  WordReader reader(recipe);
  const bool combined = reader.next<std::uint32_t>() != 0;
  const auto blocks = reader.next<std::array<BlockRecipe, kColumnBlocks>>();
  std::array<std::span<const std::uint32_t>, kColumnBlocks> kept;
  for (std::size_t block = 0; block < kColumnBlocks; ++block) kept[block] = reader.take(blocks[block].keptWords);
  std::vector<Payload> payloads(kColumnBlocks);
  runJobs(kColumnBlocks, threads, [&](std::size_t block, unsigned /*worker*/) {
    within(blockPlace(block), [&] {
      const BlockRecipe& each = blocks[block];
      checkRecord(each.record);
      if (!fitsColumn(each, valuesInBlock(columns.header, block, combined)))
        failFile("is damaged: its recipe does not fit the frame's counts");
      const auto table = [&](const Words& payload) { return tableOf(each.record, payload, external[block]); };
      payloads[block].words = remade(each.record, kept[block], table, {columns, block, combined});
      if (each.offset != 0) payloads[block].offset = each.offset;
      if (hashOf(payloads[block].words) != each.hash)
        failFile("does not give the original's payload: the archive is damaged");
    });
  });
  return payloads;
}

}  // namespace tpczip::detail::ctf
