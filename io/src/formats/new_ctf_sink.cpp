#include <limits>
#include <map>
#include <utility>

#include "ctf/archive.hpp"
#include "ctf/own_texts.hpp"
#include "formats/baggage.hpp"
#include "formats/ctf_source.hpp"
#include "formats/entry_hasher.hpp"
#include "tpczip/internal/counting_words.hpp"
#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::detail {
namespace {

/// A CTF file of any frames, which gets its name only if it reads back as they were.
class NewCtfSink : public FrameSink {
 public:
  NewCtfSink(const std::filesystem::path& path, SinkOptions options, Source& origin)
      : options_(std::move(options)),
        context_(path, options_.io),
        origin_(origin),
        hasher_(origin, hashes_, options_.io.threads) {
    if (options_.replace == Replace::always) options_.checkMayReplace(path, FileFormat::root);
    hasher_.describe(shape_);
    if (const std::vector<std::string> lost = hasher_.others().leftOutOf(shape_); !lost.empty())
      warn("a new CTF file has no place for " + joined(lost));
  }

  [[nodiscard]] SinkNeeds needs() const override { return {.columns = true}; }

  /// The payloads are smaller than the columns. Reading back takes them again.
  SinkMemory examine(const std::string& name) override {
    const FrameHeader header = headerOf(name);
    settleLabels(name, header.maxTimeBin);
    if (!origin_.info().isFromO2 && origin_.contentsOf(name).hasOwnColumns)
      warn("a CTF file has no place for columns of your own, so these are left out");
    if (header.nFoundTracks != 0)
      warn("nFoundTracks: has no place in a CTF file, where found tracks look like a tracker's");
    return {2 * columnBytes(header) + hasher_.examine(name).total, columnBytes(header)};
  }

  void begin() override { tree(); }

  void fetch(FrameData& frame) override {
    hasher_.fetch(frame);
    if (!labels_.contains(frame.name)) examine(frame.name);
    ctf::Labels& labels = baggageOf(frame).newEntry.labels;
    const ctf::Labels& settled = labels_.at(frame.name);
    labels = {settled.run,       settled.creationTime, settled.firstTForbit,
              settled.tfCounter, labels.detectors,     labels.firstOrbitTrig};
  }

  void prepare(FrameData& frame) override {
    const FrameHeader& header = frame.columns.header;
    checkExportable(header);
    // Frames of a CTF file need no other settings than they did there.
    if (!hasCtfOrigin_)
      checkModesOfO2(header, options_.modesOfO2, kModeDifferences | (header.nTracks != 0 ? kModeTrackModel : 0));
    hasher_.prepare(frame);
    baggageOf(frame).newEntry.encode(frame.columns, options_.io.threads);
  }

  void write(FrameData& frame) override {
    context_.poll();
    ctf::NewEntry& entry = baggageOf(frame).newEntry;
    if (!entry.isCombined) {
      warnThrough(options_.io,
                  context_.path() + ": has a qMax over 1023, so O2 reads it only if its option ctf-dict is none");
    }
    noteVariant(frame);
    hasher_.write(frame);
    ctf::TreeWriter& writer = tree();
    within(context_.path(), [&] {
      entry.moveTo(writer);
      hasher_.others().forEachBranch(frame.name, [&](const std::string& branch, std::uint64_t bytes, const auto& give) {
        context_.poll();
        writer.fill(branch, bytes, give);
      });
    });
  }

  SinkResult commit(const SinkEnding& ending) override {
    warnOfIdleLabels();
    const std::optional<std::vector<Window>> windows = ending.windows ? ending.windows : origin_.windowsOfSkim();
    ctf::TreeWriter& writer = tree();
    within(context_.path(), [&] {
      writer.close(hashes_.size());
      if (ending.windows) writeSourceRecord(*root_, ending.source.value_or(SourceRecord{}));
      if (windows) writeWindows(*root_, *windows);
      if (variant_) writeVariant(*root_, *variant_);
      root_->close(shape_.classes, hashBytes(hashes_.data(), hashes_.size() * sizeof(std::uint64_t)));
      within("does not read back", [&] { readBack(); });
    });
    const std::uint64_t bytes = file_->descriptor().size();
    // Without a source record, a file that has the name counts as done only if it is this very one.
    const bool mustCompare = !ending.windows && options_.replace != Replace::always;
    const std::uint64_t hash = mustCompare ? hashContents(file_->descriptor(), context_) : 0;
    const IfExists ifExists = options_.replace == Replace::always ? IfExists::replace : IfExists::keep;
    if (within(context_.path(), [&] { return file_->commit(ifExists); })) return {bytes};
    if (mustCompare && hashFile(context_.path(), options_.io) != hash) failOtherContents(context_.path());
    return {bytes, true};
  }

 private:
  void warn(const std::string& text) const { warnThrough(options_.io, origin_.path() + ": " + text); }

  void noteVariant(const FrameData& frame) {
    const FrameHeader& header = frame.columns.header;
    if (header.nTracks == 0) return;
    const auto variant = variantOf(header.trackModel);
    if (std::exchange(variant_, variant).value_or(variant) == variant) return;
    failFile(printable(origin_.path() + ": frame " + frame.name) +
             ": has another variant of O2's track model than the frames before, but a CTF file has only one");
  }

  FrameHeader headerOf(const std::string& name) {
    if (origin_.info().kind == FileKind::compressed) return origin_.compressedInfo(name).header;
    const ClusterFrameInfo info = origin_.clusterInfo(name);
    return {.nUnattachedClusters = info.shape.clusters, .maxTimeBin = info.maxTimeBin};
  }

  void settleLabels(const std::string& name, std::int32_t maxTimeBin) {
    constexpr std::uint64_t kNanosecondsOfOrbit = 88'925;
    const KnownLabels own = origin_.knownLabelsOf(name);
    const GivenLabels& given = *options_.newCtf;
    std::vector<std::string> lacked;
    const auto settle = [&](auto label, const char* key, std::uint64_t step) -> std::uint64_t {
      if (own.*label) return *(own.*label);
      usedLabels_.insert(key);
      if (!(given.*label)) lacked.emplace_back(key);
      return (given.*label).value_or(0) + step;
    };
    const std::uint64_t run = settle(&GivenLabels::run, kRunKey, 0);
    const std::uint64_t orbit = settle(&GivenLabels::firstOrbit, kOrbitKey, orbitsSoFar_);
    const std::uint64_t time =
        settle(&GivenLabels::creationTime, kTimeKey, orbitsSoFar_ * kNanosecondsOfOrbit / 1'000'000);
    const std::string place = printable(origin_.path() + ": frame " + name);
    if (!lacked.empty()) {
      throw Error(ErrorKind::badArgument,
                  place + ": does not say when it was taken, which a CTF file must; give " + joined(lacked));
    }
    if (orbit > std::numeric_limits<std::uint32_t>::max())
      throw Error(ErrorKind::badArgument, place + ": would start beyond the last orbit; lower " + kOrbitKey);
    if (!hasCtfOrigin_ && (own.detectors & ~kBitOfTpc) != 0)
      warn("lacks the other detectors of the CTF file that it is from, so the new one has the TPC alone");
    const auto counter = static_cast<std::uint32_t>(labels_.size());
    labels_[name] = {run, time, static_cast<std::uint32_t>(orbit), own.tfCounter.value_or(counter)};
    orbitsSoFar_ += maxTimeBin > 0 ? orbitsOfFrame(maxTimeBin) : kMostOrbitsOfFrame;
  }

  void warnOfIdleLabels() const {
    const GivenLabels& given = *options_.newCtf;
    for (const auto& [key, isGiven] : {std::pair(kRunKey, given.run.has_value()),
                                       {kOrbitKey, given.firstOrbit.has_value()},
                                       {kTimeKey, given.creationTime.has_value()}}) {
      if (isGiven && !usedLabels_.contains(key)) warn(std::string(key) + " has no effect: each frame keeps its own");
    }
  }

  ctf::TreeWriter& tree() {
    if (tree_) return *tree_;
    return within(context_.path(), [&]() -> ctf::TreeWriter& {
      file_.emplace(context_.path(), context_.readers(origin_.path()));
      root_.emplace(*file_, std::filesystem::path(context_.path()).filename());
      return tree_.emplace(*root_, shape_, "ctf", "O2 CTF tree");
    });
  }

  void readBack() const {
    CtfSource written("/proc/self/fd/" + std::to_string(file_->descriptor().number()), {options_.io});
    std::vector<std::uint64_t> found;
    EntryHasher hasher(written, found, options_.io.threads);
    FrameData frame;
    for (const std::string& name : written.info().frames) {
      context_.poll();
      frame.name = name;
      hasher.fetch(frame);
      baggageOf(frame).newEntry.takeWritten(*written.ctfFile(), ctf::entryOfFrame(name), options_.io.threads);
      hasher.write(frame);
    }
    if (found != hashes_)
      failFile("entry " + std::to_string(std::ranges::mismatch(found, hashes_).in1 - found.begin()) + " differs");
  }

  static constexpr const char* kRunKey = "--run";
  static constexpr const char* kOrbitKey = "--first-orbit";
  static constexpr const char* kTimeKey = "--creation-time";

  SinkOptions options_;
  IoContext context_;
  Source& origin_;
  bool hasCtfOrigin_ = origin_.ctfFile() != nullptr;
  std::vector<std::uint64_t> hashes_;
  EntryHasher hasher_;
  ctf::TreeShape shape_;
  std::map<std::string, ctf::Labels> labels_;
  std::set<std::string> usedLabels_;
  std::uint64_t orbitsSoFar_ = 0;
  std::optional<O2Variant> variant_;
  std::optional<PendingFile> file_;
  std::optional<ctf::RootWriter> root_;
  std::optional<ctf::TreeWriter> tree_;
};

}  // namespace

std::unique_ptr<FrameSink> createNewCtfSink(const std::filesystem::path& path, const SinkOptions& options,
                                            Source& origin) {
  return std::make_unique<NewCtfSink>(path, options, origin);
}

}  // namespace tpczip::detail
