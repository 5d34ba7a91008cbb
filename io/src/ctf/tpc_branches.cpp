#include "ctf/tpc_branches.hpp"

#include <limits>

namespace tpczip::detail::ctf {
namespace {

std::string branchOfBlock(std::size_t block, const char* member) {
  return "TPC_block." + std::to_string(block) + "." + member;
}

std::uint32_t readCount(Cursor& fields) {
  // One that is too large then differs from the header's counter.
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(fields.number<std::uint64_t>(), std::numeric_limits<std::uint32_t>::max()));
}

/// Leaves out the lengths of the parts.
BlockRecord readMetadata(Cursor& fields, std::uint32_t ansVersion) {
  const auto version = fields.number<std::uint16_t>();
  if (version != 2 && version != 3) {
    throw Error(ErrorKind::tooNew,
                "its metadata has the unknown version " + std::to_string(version) + "; this release reads 2 and 3");
  }
  BlockRecord record{.ansVersion = ansVersion, .idleWords = version == 2 ? 1U : 0U};
  if (version == 3) record.states = fields.number<std::uint8_t>();
  if (ansVersion == 0) record.states = 2;
  record.count = readCount(fields);
  record.literalCount = readCount(fields);
  record.valueBytes = fields.number<std::uint8_t>();
  fields.take(2);
  record.bits = fields.number<std::uint8_t>();
  record.mode = static_cast<Mode>(fields.take(4).back());
  record.min = fields.number<std::int32_t>();
  record.max = fields.number<std::int32_t>();
  if (version == 3) {
    record.literalOffset = fields.number<std::int32_t>();
    record.literalBits = fields.number<std::uint8_t>();
  }
  if (record.mode != Mode::entropy) record.idleWords = 0;
  return record.mode == Mode::empty ? BlockRecord{} : record;
}

}  // namespace

TpcBranches::TpcBranches(const RootFile& file, const Key& key) : tree_(file, key) {
  if (!tree_.nameStarting("TPC_")) return;
  const std::string prefix = "TPC_wrapper.mMetadata";
  metadataBranch_ = tree_.nameStarting(prefix).value_or("");
  if (metadataBranch_.empty()) failFile("has only some data of the TPC: its tree lacks the branch " + prefix);
  for (const std::size_t blocks : {kColumnBlocks, kBlocksWithTriggers}) {
    if (metadataBranch_ == prefix + "[" + std::to_string(blocks) + "]") blocks_ = blocks;
  }
  if (blocks_ == 0)
    throw Error(ErrorKind::tooNew,
                printable(metadataBranch_) + ": has an unknown number of blocks; this release reads 23 and 26");
}

DictionaryId TpcBranches::dictionaryId(std::uint64_t entry) {
  return {header<std::uint32_t>("dictTimeStamp", entry), header<std::uint8_t>("majorVersion", entry),
          header<std::uint8_t>("minorVersion", entry), (header<std::uint32_t>("flags", entry) & 1) != 0};
}

std::vector<BlockRecord> TpcBranches::records(std::uint64_t entry, std::uint32_t ansVersion) {
  // An old frame that a newer O2 has copied fills only 23 of its 26 blocks.
  if (const auto filled = tree_.number<std::uint32_t>("TPC_wrapper.mRegistry.nFilledBlocks", entry);
      filled != blocks_ && filled != kColumnBlocks) {
    throw Error(ErrorKind::tooNew, "nFilledBlocks: " + std::to_string(filled) +
                                       " is an unknown number of blocks; the metadata has " + std::to_string(blocks_));
  }
  const std::vector<std::uint8_t> bytes =
      tree_.with(metadataBranch_, [&](Branch& branch) { return branch.bytesOf(entry); });
  Cursor metadata(bytes);
  std::vector<BlockRecord> records(blocks_);
  for (std::size_t block = 0; block < blocks_; ++block) {
    within(blockPlace(block), [&] {
      Cursor fields = metadata.object();
      BlockRecord& record = records[block] = readMetadata(fields, ansVersion);
      for (const auto& [name, words] :
           {std::pair{"nDict", &record.dictionaryWords}, std::pair{"nData", &record.dataWords},
            std::pair{"nLiterals", &record.literalWords}}) {
        *words = tree_.number<std::uint32_t>(branchOfBlock(block, name), entry);
        if (fields.number<std::uint32_t>() != *words && record.mode != Mode::empty)
          failFile(std::string("is damaged: ") + name + " differs from its metadata");
      }
      if (tree_.number<std::uint32_t>(branchOfBlock(block, "nStored"), entry) != record.words())
        failFile("is damaged: nStored is not the sum of its parts");
      // Without values and words, a block is empty whatever its mode says.
      if (record.mode > Mode::packed && record.count == 0 && record.words() == 0) record = {};
    });
  }
  return records;
}

PayloadPlace TpcBranches::payloadPlace(std::uint64_t entry, std::size_t block, const BlockRecord& record) {
  PayloadPlace place{static_cast<std::uint32_t>(block), sizeof(std::uint32_t) * record.words()};
  if (place.bytes == 0) return place;
  const auto [size, offset, packed] =
      tree_.with(branchOfBlock(block, "payload"), [&](Branch& branch) { return branch.locate(entry); });
  // A byte says that words follow.
  if (size != 1 + place.bytes) {
    failFile("is damaged: its payload has " + std::to_string(size) + " bytes, but nStored is " +
             std::to_string(record.words()));
  }
  if (offset) place.offset = *offset + 1;
  if (packed) place.packed = PackedPlace{packed->record, packed->start + 1};
  return place;
}

Payload TpcBranches::payload(std::uint64_t entry, std::size_t block, const BlockRecord& record) {
  Payload payload{{}, payloadPlace(entry, block, record).offset};
  payload.words.resize(record.words());
  tree_.with(branchOfBlock(block, "payload"), [&](Branch& branch) {
    branch.read(entry, 1, payload.words.data(), sizeof(std::uint32_t) * record.words());
  });
  swapBytes(payload.words);
  return payload;
}

}  // namespace tpczip::detail::ctf
