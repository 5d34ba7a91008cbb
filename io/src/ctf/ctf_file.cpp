#include "ctf/ctf_file.hpp"

#include <charconv>
#include <numeric>
#include <string_view>

#include "ctf/block_coding.hpp"
#include "ctf/dictionary.hpp"

namespace tpczip::detail::ctf {
namespace {

constexpr std::string_view kEntryPrefix = "tf";

TpcBranches openCtfTree(const RootFile& file) {
  if (const Key* key = file.find("ctf")) return {file, *key};
  if (findDictionary(file) != nullptr) failFile("is a dictionary, not a CTF file: name it with --dictionary");
  failFile("is a ROOT file, but not a CTF file: it has no tree named ctf");
}

std::uint32_t readAnsVersion(RootTree& tree, std::uint64_t entry) {
  const std::uint32_t major = tree.number<std::uint8_t>("TPC_wrapper.mANSHeader.majorVersion", entry);
  const std::uint32_t minor = tree.number<std::uint8_t>("TPC_wrapper.mANSHeader.minorVersion", entry);
  if (major + minor == 1) return major;
  throw Error(ErrorKind::tooNew, "has the unknown ANS version " + std::to_string(major) + "." + std::to_string(minor) +
                                     "; this release reads 0.1 and 1.0");
}

Labels readLabels(TpcBranches& branches, std::uint64_t entry) {
  RootTree& tree = branches.tree();
  return {tree.number<std::uint64_t>("run", entry),
          tree.number<std::uint64_t>("creationTime", entry),
          tree.number<std::uint32_t>("firstTForbit", entry),
          tree.has("tfCounter") ? std::optional(tree.number<std::uint32_t>("tfCounter", entry)) : std::nullopt,
          tree.number<std::uint32_t>("detectors.v", entry),
          branches.header<std::uint32_t>("firstOrbitTrig", entry, ~std::uint32_t{0})};
}

O2Counters readCounters(TpcBranches& branches, std::uint64_t entry) {
  const auto count = [&](const char* name) { return branches.header<std::uint32_t>(name, entry); };
  return {count("nTracks"),
          count("nAttachedClusters"),
          count("nUnattachedClusters"),
          count("nAttachedClustersReduced"),
          count("nSliceRows"),
          branches.header<std::uint8_t>("nComppressionModes", entry),
          {},
          branches.header<float>("solenoidBz", entry, kO2Unknown),
          branches.header<std::int32_t>("maxTimeBin", entry, kO2Unknown)};
}

}  // namespace

bool Entry::needsDictionary() const { return std::ranges::any_of(blocks, &BlockRecord::needsDictionary); }

std::uint64_t Entry::payloadBytes() const {
  return std::accumulate(
      blocks.begin(), blocks.end(), std::uint64_t{0},
      [](std::uint64_t sum, const BlockRecord& block) { return sum + sizeof(std::uint32_t) * block.words(); });
}

std::string frameOfEntry(std::uint64_t entry) { return std::string(kEntryPrefix) + std::to_string(entry); }

std::uint64_t entryOfFrame(const std::string& name) {
  std::uint64_t entry = 0;
  std::from_chars(name.data() + std::min(name.size(), kEntryPrefix.size()), name.data() + name.size(), entry);
  if (name != frameOfEntry(entry)) failFile("frame " + printable(name) + ": is not an entry of a CTF file");
  return entry;
}

std::string detectorOfBranch(const std::string& branch) {
  const std::size_t end = std::min(branch.find("_wrapper."), branch.find("_block."));
  return end == std::string::npos ? "" : branch.substr(0, std::min(end, branch.find('_')));
}

CtfFile::CtfFile(const std::filesystem::path& path)
    : CtfFile(path.string(), within(path.string(), [&] { return RootFile(path); })) {}

CtfFile::CtfFile(std::string name, RootFile root)
    : path_(std::move(name)),
      root_(std::move(root)),
      branches_(within(path_, [&] { return openCtfTree(root_); })),
      entries_(branches_.areAbsent() ? 0 : branches_.tree().entries()) {
  within(path_, [&] {
    if (entries_ > kMostEntries) failFile("is damaged: its tree claims " + std::to_string(entries_) + " entries");
  });
  // So that a lying number of entries is not taken for that many damaged ones.
  if (entries_ != 0) within(placeOf(entries_ - 1), [&] { readAnsVersion(branches_.tree(), entries_ - 1); });
}

O2Counters CtfFile::counters(std::uint64_t index) {
  return within(placeOf(index), [&] { return readCounters(branches_, index); });
}

Entry CtfFile::describe(std::uint64_t index) {
  return within(placeOf(index), [&] {
    const std::uint32_t ansVersion = readAnsVersion(branches_.tree(), index);
    const O2Counters counters = readCounters(branches_, index);
    const Entry entry{index,
                      readLabels(branches_, index),
                      headerOf(counters),
                      counters.isBlank(),
                      branches_.dictionaryId(index),
                      branches_.records(index, ansVersion)};
    const std::uint64_t triggers = branches_.header<std::uint16_t>("nTriggers", index, 0);
    for (std::size_t block = 0; block < entry.blocks.size(); ++block) {
      within(blockPlace(block), [&] {
        const BlockRecord& record = entry.blocks[block];
        checkRecord(record);
        std::uint64_t expected = block == kColumnBlocks - 1 ? counters.nSliceRows : triggers;
        if (block < kColumnBlocks - 1) expected = valuesInBlock(entry.header, block, entry.dictionary.combined);
        if (record.count != expected)
          failFile("is damaged: it has " + std::to_string(record.count) + " values, but the header says " +
                   std::to_string(expected));
        branches_.payloadPlace(index, block, record);
      });
    }
    return entry;
  });
}

std::vector<Payload> CtfFile::payloads(const Entry& entry, std::size_t firstBlock) {
  std::vector<Payload> payloads(firstBlock);
  for (std::size_t block = firstBlock; block < entry.blocks.size(); ++block) {
    within(placeOf(entry.index) + ": " + blockPlace(block),
           [&] { payloads.push_back(branches_.payload(entry.index, block, entry.blocks[block])); });
  }
  return payloads;
}

std::vector<PayloadPlace> CtfFile::placesOf(std::uint64_t index) {
  const Entry entry = describe(index);
  std::vector<PayloadPlace> places;
  within(placeOf(index), [&] {
    for (std::size_t block = 0; block < kColumnBlocks; ++block) {
      if (entry.blocks[block].words() != 0) places.push_back(branches_.payloadPlace(index, block, entry.blocks[block]));
    }
  });
  return places;
}

}  // namespace tpczip::detail::ctf
