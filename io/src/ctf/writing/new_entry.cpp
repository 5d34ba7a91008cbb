#include "ctf/writing/new_entry.hpp"

#include <bit>
#include <limits>
#include <string>
#include <utility>

#include "system/workers.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr std::array<std::uint32_t, 3> kBytesOfTriggerValues{4, 2, 1};

void writeMetadata(ObjectWriter& out, const BlockRecord& record) {
  constexpr int kBytesOfState = 8;
  constexpr int kBitsOfLowestState = 20;
  const bool isCoded = record.mode == Mode::entropy;
  out.object(3, [&] {
    out.numbers<std::uint8_t>(record.states);
    out.numbers<std::uint64_t>(record.count, record.literalCount);
    out.numbers<std::uint8_t>(record.valueBytes, isCoded ? kBytesOfState : 0, isCoded ? kBitsOfLowestState : 0,
                              record.bits);
    out.numbers<std::int32_t>(record.mode, record.min, record.max, record.literalOffset);
    out.numbers<std::uint8_t>(record.literalBits);
    out.numbers<std::int32_t>(record.dictionaryWords, record.dataWords, record.literalWords);
  });
}

void fillBlock(TreeWriter& tree, std::size_t index, NewBlock block) {
  const std::string prefix = "TPC_block." + std::to_string(index) + ".";
  tree.fillNumber<std::int32_t>(prefix + "nDict", block.record.dictionaryWords);
  tree.fillNumber<std::int32_t>(prefix + "nData", block.record.dataWords);
  tree.fillNumber<std::int32_t>(prefix + "nLiterals", block.record.literalWords);
  tree.fillCount(prefix + "nStored", static_cast<std::int32_t>(block.record.words()));
  swapBytes(block.payload);
  const std::span words(reinterpret_cast<const std::uint8_t*>(block.payload.data()),
                        sizeof(std::uint32_t) * block.payload.size());
  tree.fill(prefix + "payload", 1 + words.size(), [&](const TakeBytes& take) {
    const std::uint8_t hasWords = words.empty() ? 0 : 1;
    take({&hasWords, 1});
    take(words);
  });
}

void fillHeaderOfTpc(TreeWriter& tree, const NewEntry& entry) {
  constexpr std::int32_t kTpc = 1;
  const auto fill = [&]<class T>(const char* name, T value) {
    tree.fillNumber<T>(std::string("TPC_wrapper.mHeader.") + name, value);
  };
  const O2Counters& counters = entry.counters;
  fill("det.mID", kTpc);
  fill("dictTimeStamp", std::uint32_t{0});
  fill("majorVersion", std::uint8_t{1});
  fill("minorVersion", std::uint8_t{0});
  fill("nTracks", counters.nTracks);
  fill("nAttachedClusters", counters.nAttachedClusters);
  fill("nUnattachedClusters", counters.nUnattachedClusters);
  fill("nAttachedClustersReduced", counters.nAttachedClustersReduced);
  fill("nSliceRows", counters.nSliceRows);
  fill("nComppressionModes", counters.nCompressionModes);
  fill("solenoidBz", counters.solenoidBz);
  fill("maxTimeBin", counters.maxTimeBin);
  fill("flags", std::uint32_t{entry.isCombined ? 1U : 0U});
  fill("firstOrbitTrig", entry.labels.firstOrbitTrig);
  fill("nTriggers", static_cast<std::uint16_t>(entry.triggers.front().size()));
}

void takeHeader(const FrameHeader& header, NewEntry& entry) {
  entry.counters = entry.isBlank ? O2Counters{} : countersOf(header, entry.rows);
  auto& [orbitSteps, crossings, types] = entry.triggers;
  if (types.size() > std::numeric_limits<std::uint16_t>::max())
    throw Error(ErrorKind::limit,
                "has " + std::to_string(types.size()) + " triggers, but an entry holds 65535 at most");
  if (types.empty()) entry.labels.firstOrbitTrig = std::numeric_limits<std::uint32_t>::max();
  // A block's values count modulo its type.
  for (std::uint32_t& crossing : crossings) crossing = static_cast<std::int16_t>(crossing);
  for (std::uint32_t& type : types) type = static_cast<std::uint8_t>(type);
}

/// `giveValues(block, hashed)` stores those of a block of the columns.
template <class Give>
std::uint64_t hashOf(const NewEntry& entry, unsigned threads, const Give& giveValues) {
  std::array<std::uint64_t, kColumnBlocks> ofBlocks{};
  runJobs(ofBlocks.size(), threads, [&](std::size_t block, unsigned /*worker*/) {
    Hasher hasher;
    giveValues(block, BlockValues(hasher));
    ofBlocks.at(block) = hasher.hash();
  });
  const Labels& labels = entry.labels;
  const std::array<std::uint64_t, 7> numbers{labels.run,
                                             labels.creationTime,
                                             labels.firstTForbit,
                                             labels.detectors,
                                             labels.tfCounter.value_or(0),
                                             labels.firstOrbitTrig,
                                             entry.isCombined ? 1U : 0U};
  Hasher hasher;
  hasher.add(numbers.data(), sizeof numbers);
  hasher.add(&entry.counters, sizeof entry.counters);
  for (const Words& column : entry.triggers) hasher.add(column.data(), column.size() * sizeof(std::uint32_t));
  hasher.add(ofBlocks.data(), sizeof ofBlocks);
  return hasher.hash();
}

std::uint32_t countOfBlock(const NewEntry& entry, const FrameHeader& header, std::size_t block) {
  if (block + 1 == kColumnBlocks) return entry.counters.nSliceRows;
  return static_cast<std::uint32_t>(valuesInBlock(header, block, entry.isCombined));
}

}  // namespace

void NewEntry::takeColumns(const HostCompressedFrame& columns, unsigned threads) {
  takeHeader(columns.header, *this);
  isCombined = canBeCombined(columns);
  hash = hashOf(*this, threads, [&](std::size_t block, const BlockValues& hashed) {
    loadStrips(countOfBlock(*this, columns.header, block), BlockValues(columns, block, isCombined),
               [&](std::size_t first, std::span<const std::uint32_t> strip) { hashed.store(first, strip); });
  });
}

void NewEntry::takeWritten(CtfFile& file, std::uint64_t index, unsigned threads) {
  const Entry entry = file.describe(index);
  const std::vector<Payload> payloads = file.payloads(entry);
  takeHeader(entry.header, *this);
  isCombined = entry.dictionary.combined;
  hash = hashOf(*this, threads, [&](std::size_t block, const BlockValues& hashed) {
    const BlockRecord& record = entry.blocks.at(block);
    decodeBlock(record, payloads[block].words, *tableOf(record, payloads[block].words, {}), hashed);
  });
}

void NewEntry::encode(const HostCompressedFrame& columns, unsigned threads) {
  blocks.resize(kBlocksWithTriggers);
  runJobs(blocks.size(), threads, [&](std::size_t block, unsigned /*worker*/) {
    if (block >= kColumnBlocks) {
      Words& column = triggers.at(block - kColumnBlocks);
      blocks[block] = newBlock(BlockValues(column), static_cast<std::uint32_t>(column.size()),
                               kBytesOfTriggerValues.at(block - kColumnBlocks));
      return;
    }
    const BlockValues values(columns, block, isCombined);
    blocks[block] = newBlock(values, countOfBlock(*this, columns.header, block), values.valueBytes());
  });
}

void NewEntry::moveTo(TreeWriter& tree) {
  // O2 does not read this size. It is that of its buffer in memory, with its own fields.
  constexpr std::uint64_t kBytesBesidePayloads = 4096;
  std::uint64_t size = kBytesBesidePayloads;
  ObjectWriter metadata;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    writeMetadata(metadata, blocks[index].record);
    size += sizeof(std::uint32_t) * blocks[index].record.words();
    fillBlock(tree, index, std::move(blocks[index]));
  }
  blocks.clear();
  tree.fill("TPC_wrapper.mMetadata[" + std::to_string(kBlocksWithTriggers) + "]", metadata.bytes());
  tree.fillNumber<std::int32_t>("TPC_wrapper.mRegistry.nFilledBlocks", kBlocksWithTriggers);
  tree.fillNumber<std::uint64_t>("TPC_wrapper.mRegistry.size", size);
  tree.fillNumber<std::uint8_t>("TPC_wrapper.mANSHeader.majorVersion", 1);
  tree.fillNumber<std::uint8_t>("TPC_wrapper.mANSHeader.minorVersion", 0);
  fillHeaderOfTpc(tree, *this);
  tree.fillNumber<std::uint64_t>("run", labels.run);
  tree.fillNumber<std::uint64_t>("creationTime", labels.creationTime);
  tree.fillNumber<std::uint32_t>("firstTForbit", labels.firstTForbit);
  tree.fillNumber<std::uint32_t>("tfCounter", labels.tfCounter.value_or(0));
  tree.fillNumber<std::uint32_t>("detectors.v", labels.detectors);
}

}  // namespace tpczip::detail::ctf
