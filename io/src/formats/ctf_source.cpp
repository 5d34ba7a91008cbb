#include "formats/ctf_source.hpp"

#include "ctf/own_texts.hpp"
#include "formats/baggage.hpp"
#include "o2/o2_file.hpp"

namespace tpczip::detail {
namespace {

std::vector<std::pair<std::string, std::uint64_t>> namedLabelsOf(const ctf::Entry& entry) {
  std::vector<std::pair<std::string, std::uint64_t>> labels{{"run", entry.labels.run},
                                                            {"creationTime", entry.labels.creationTime},
                                                            {"firstTForbit", entry.labels.firstTForbit},
                                                            {"detectors", entry.labels.detectors},
                                                            {"dictTimeStamp", entry.dictionary.stamp}};
  if (entry.labels.tfCounter) labels.emplace_back("tfCounter", *entry.labels.tfCounter);
  return labels;
}

/// What an entry lacks of its field and length, as far as the options have that for its run.
Conditions lackedConditionsOf(const FrameHeader& header, std::uint64_t run, const SourceOptions& options) {
  if (!options.conditionsOfRun) return {};
  const Conditions recorded = knownConditions(header.solenoidBz, header.maxTimeBin);
  Conditions ofRun = options.conditionsOfRun(run);
  if (recorded.solenoidBz) ofRun.solenoidBz.reset();
  if (recorded.maxTimeBin) ofRun.maxTimeBin.reset();
  return ofRun;
}

}  // namespace

CtfSource::CtfSource(const std::filesystem::path& path, const SourceOptions& options)
    : Source(path, options), context_(path, options.io), file_(path) {
  info_ = {.format = FileFormat::root, .kind = FileKind::compressed, .isFromO2 = true};
  info_.record = ctf::readSourceRecord(file_.root());
  info_.o2Variant = within(path_, [&] { return ctf::readVariant(file_.root()); });
  for (std::uint64_t entry = 0; entry < file_.entries(); ++entry) info_.frames.push_back(ctf::frameOfEntry(entry));
}

// A frame has under twenty blocks of any length, so small frames are decoded together to keep more threads busy.
std::uint64_t CtfSource::clustersReadAhead() const {
  constexpr std::uint64_t kClustersOfThread = 500'000;
  return std::min(kClustersOfThread * (context_.threads() - 1), file_.root().size());
}

std::uint64_t CtfSource::bytesReadAhead() const {
  constexpr std::uint64_t kBytesOfCluster = 20;
  return kBytesOfCluster * clustersReadAhead();
}

const ctf::Entry& CtfSource::entryAt(std::uint64_t index) {
  if (const auto known = entries_.find(index); known != entries_.end()) return known->second;
  if (index >= file_.entries()) failFile(printable(file_.placeOf(index)) + ": the file has no such entry");
  ctf::Entry entry = file_.describe(index);
  within(file_.placeOf(index), [&] {
    if (entry.needsDictionary()) {
      if (dictionary_.path.empty())
        dictionary_ = ctf::chooseDictionary(entry.dictionary, options_.dictionaries, entry.labels.creationTime);
      checkSameDictionary(entry.dictionary, dictionary_);
    }
    const Conditions ofRun = lackedConditionsOf(entry.header, entry.labels.run, options_);
    entry.header.solenoidBz = ofRun.solenoidBz.value_or(entry.header.solenoidBz);
    entry.header.maxTimeBin = ofRun.maxTimeBin.value_or(entry.header.maxTimeBin);
    settleConditions(entry.header, entry.isBlank, options_.conditions, entry.labels.run);
  });
  return entries_[index] = std::move(entry);
}

Conditions CtfSource::conditionsFromRun(const std::string& frame) {
  const ctf::Entry entry = file_.describe(ctf::entryOfFrame(frame));
  return lackedConditionsOf(entry.header, entry.labels.run, options_);
}

FrameOutline CtfSource::outlineOf(const std::string& frame) {
  const std::uint64_t index = ctf::entryOfFrame(frame);
  const O2Counters counters = file_.counters(index);
  return within(file_.placeOf(index), [&] {
    FrameHeader header = headerOf(counters);
    const Conditions ofRun = lackedConditionsOf(header, file_.tree().number<std::uint64_t>("run", index), options_);
    if (header.maxTimeBin == kO2Unknown)
      header.maxTimeBin = ofRun.maxTimeBin.value_or(options_.conditions.maxTimeBin.value_or(0));
    return FrameOutline{file_.tree().number<std::uint32_t>("firstTForbit", index), header};
  });
}

KnownLabels CtfSource::knownLabelsOf(const std::string& frame) {
  ctf::CtfFrame found = labelsOf(frame);
  const ctf::Labels& labels = found.entry.labels;
  return {{labels.run, labels.firstTForbit, labels.creationTime},
          labels.tfCounter,
          labels.detectors,
          labels.firstOrbitTrig,
          std::move(found.triggers.stored)};
}

ClusterFrameInfo CtfSource::clusterInfo(const std::string& /*name*/) {
  throw Error(ErrorKind::badArgument, printable(path_) + ": is a CTF file, whose frames are compressed");
}

CompressedFrameInfo CtfSource::compressedInfo(const std::string& name) {
  const ctf::Entry& entry = entryAt(ctf::entryOfFrame(name));
  // The payloads as they are read, and as they are made again.
  return {.header = entry.header, .scratchBytes = 3 * entry.payloadBytes() + bytesReadAhead(), .lacksDigest = true};
}

void CtfSource::expect(const std::vector<std::string>& names) {
  expected_.clear();
  if (names.empty()) decoded_.clear();
  for (const std::string& name : names) expected_.insert(ctf::entryOfFrame(name));
}

void CtfSource::decode(std::uint64_t first, bool readsAhead, FrameData& frame) {
  decoded_.clear();
  std::vector<ctf::FrameDecoding> batch;
  const auto add = [&](const ctf::Entry& entry) { batch.push_back({{entry, file_.payloads(entry), {}}, {}, {}}); };
  add(entryAt(first));
  std::uint64_t ahead = 0;
  try {
    for (auto next = expected_.upper_bound(first); readsAhead && next != expected_.end(); ++next) {
      ahead += entryAt(*next).header.nStoredClusters() + 1;
      if (ahead > clustersReadAhead() || batch.size() == 2 * context_.threads()) break;
      add(entryAt(*next));
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): that frame fails in its own turn.
  }
  batch.front().columns = std::exchange(frame.columns, {});
  context_.timeAsCoding([&] { decodeFrames(frame.exec, batch, dictionary_.counts, context_.threads()); });
  for (ctf::FrameDecoding& each : batch) decoded_.emplace(each.frame.entry.index, std::move(each));
}

void CtfSource::take(const ctf::FrameDecoding& decoded, FrameData& frame) const {
  if (decoded.error) within(file_.placeOf(decoded.frame.entry.index), [&] { std::rethrow_exception(decoded.error); });
  frame.columns = decoded.columns;
  frame.info = {.header = frame.columns.header, .lacksDigest = true};
}

void CtfSource::read(FrameData& frame) {
  const std::uint64_t index = ctf::entryOfFrame(frame.name);
  baggageOf(frame).ctf = {};
  if (!decoded_.contains(index)) decode(index, true, frame);
  ctf::FrameDecoding decoded = std::move(decoded_.extract(index).mapped());
  take(decoded, frame);
  baggageOf(frame).ctf = std::move(decoded.frame);
}

Unpacking CtfSource::readPacked(FrameData& frame) {
  const std::uint64_t index = ctf::entryOfFrame(frame.name);
  if (decoded_.contains(index)) return FrameSource::readPacked(frame);
  const ctf::Entry& entry = entryAt(index);
  baggageOf(frame).ctf = {};
  baggageOf(frame).ctf = {entry, file_.payloads(entry), {}};
  frame.info = {.header = entry.header, .lacksDigest = true};
  return [this, &frame] {
    ctf::FrameDecoding decoding{std::move(baggageOf(frame).ctf), std::exchange(frame.columns, {}), {}};
    decodeFrames(frame.exec, std::span(&decoding, 1), countsFor(decoding.frame.entry), context_.threads());
    take(decoding, frame);
    baggageOf(frame).ctf = std::move(decoding.frame);
  };
}

const ctf::DictionaryCounts& CtfSource::countsFor(const ctf::Entry& entry) const {
  static const ctf::DictionaryCounts kNone;
  return entry.needsDictionary() ? dictionary_.counts : kNone;
}

void CtfSource::peek(FrameData& frame) {
  const std::uint64_t index = ctf::entryOfFrame(frame.name);
  decode(index, false, frame);
  take(decoded_.at(index), frame);
  // A look at the first frame is mostly enough, and then that need not be decoded again.
  if (expected_.empty() || *expected_.begin() != index) decoded_.clear();
}

ctf::CtfFrame CtfSource::labelsOf(const std::string& name) {
  const ctf::Entry& entry = entryAt(ctf::entryOfFrame(name));
  ctf::CtfFrame frame{entry, file_.payloads(entry, ctf::kColumnBlocks), {}};
  frame.triggers = within(file_.placeOf(entry.index), [&] { return triggersOf(frame, dictionary_.counts); });
  return frame;
}

FrameContents CtfSource::contentsOf(const std::string& frame) {
  const ctf::Entry& entry = entryAt(ctf::entryOfFrame(frame));
  FrameContents contents{.datasets = {payloadsOfEntry(entry)}};
  for (const auto& [name, value] : namedLabelsOf(entry)) contents.attributes.push_back(Array::of(name, &value, 1));
  return contents;
}

std::vector<Array> CtfSource::triggers(const std::string& frame) {
  const ctf::Triggers found = labelsOf(frame).triggers;
  const auto named = [](const char* name, const auto& values) { return Array::of(name, values.data(), values.size()); };
  return {named("orbit", found.orbit), named("crossing", found.crossing), named("type", found.type)};
}

FrameLayout CtfSource::layoutOf(FrameData& frame) { return layoutOfEntry(baggageOf(frame).ctf.entry); }

DatasetInfo payloadsOfEntry(const ctf::Entry& entry) { return {"payloads", entry.blocks.size(), entry.payloadBytes()}; }

FrameLayout layoutOfEntry(const ctf::Entry& entry) {
  constexpr std::array kModeNames{"entropy", "root", "raw", "empty", "packed"};
  constexpr std::uint64_t kWord = sizeof(std::uint32_t);
  FrameLayout layout{.encoding = "ctf", .labels = namedLabelsOf(entry)};
  for (std::size_t index = 0; index < entry.blocks.size(); ++index) {
    const ctf::BlockRecord& block = entry.blocks[index];
    layout.blocks.push_back({ctf::blockName(index), kModeNames.at(static_cast<std::size_t>(block.mode)), block.count,
                             kWord * block.dictionaryWords, kWord * block.dataWords, kWord * block.literalWords});
    if (index < ctf::kColumnBlocks) {
      layout.datasets.push_back({ctf::blockName(index), block.count, kWord * block.words()});
    } else {
      layout.overheadBytes += kWord * block.words();
    }
  }
  return layout;
}

}  // namespace tpczip::detail
