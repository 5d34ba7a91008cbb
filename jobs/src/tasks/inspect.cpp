#include <map>

#include "ctf/archive.hpp"
#include "report/console.hpp"
#include "statistics/entropy.hpp"
#include "statistics/inspection.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/stream_sizes.hpp"

namespace tpczip::jobs {
namespace {

/// A column widened to 32 bits, and the halves that `entropyBits` keeps.
constexpr std::uint64_t kEntropyBytesPerCluster = 6;

template <class View>
std::vector<std::uint32_t> widened(const View& column) {
  return {column.data(), column.data() + column.size()};
}

template <class View>
ColumnStatistics pairStatistics(const std::string& name, const View& first, const View& second) {
  std::vector<std::uint32_t> joint = widened(first);
  for (std::size_t i = 0; i < joint.size(); ++i) joint[i] = joint[i] << 16 | second(i);
  return {name, joint.size(), entropyBits(joint)};
}

/// The pairs that O2 codes as one symbol.
std::vector<ColumnStatistics> statisticsOfPairs(const HostCompressedFrame& frame) {
  return {pairStatistics("qTotA+qMaxA", frame.qTotA, frame.qMaxA),
          pairStatistics("sigmaPadA+sigmaTimeA", frame.sigmaPadA, frame.sigmaTimeA),
          pairStatistics("rowDiffA+sliceLegDiffA", frame.rowDiffA, frame.sliceLegDiffA),
          pairStatistics("qTotU+qMaxU", frame.qTotU, frame.qMaxU),
          pairStatistics("sigmaPadU+sigmaTimeU", frame.sigmaPadU, frame.sigmaTimeU)};
}

std::optional<RestorationStatistics> restorationOf(const detail::ctf::Archive& archive) {
  const auto original = archive.original();
  const auto sizes = archive.sizes();
  if (!original && sizes.recipes == 0) return std::nullopt;
  return RestorationStatistics{original ? std::optional(original->bytes) : std::nullopt, sizes.recipes,
                               sizes.dictionary, sizes.rest};
}

/// A block that holds two columns counts for the first.
std::map<std::string, std::uint64_t> describeEntry(const detail::ctf::Entry& entry, FrameStatistics& frame) {
  constexpr std::array kModeNames{"entropy", "root", "raw", "empty", "packed"};
  constexpr std::uint64_t kWord = sizeof(std::uint32_t);
  frame.encoding = "ctf";
  frame.labels = {{"run", entry.labels.run},
                  {"creationTime", entry.labels.creationTime},
                  {"firstTForbit", entry.labels.firstTForbit},
                  {"detectors", entry.labels.detectors},
                  {"dictTimeStamp", entry.dictionary.stamp}};
  if (entry.labels.tfCounter) frame.labels.emplace_back("tfCounter", *entry.labels.tfCounter);
  std::map<std::string, std::uint64_t> bytes;
  for (std::size_t index = 0; index < entry.blocks.size(); ++index) {
    const detail::ctf::BlockRecord& block = entry.blocks[index];
    const std::string name = detail::ctf::blockName(index);
    frame.blocks.push_back({name, kModeNames.at(static_cast<std::size_t>(block.mode)), block.count,
                            kWord * block.dictionaryWords, kWord * block.dataWords, kWord * block.literalWords});
    bytes[index < detail::ctf::kColumnBlocks ? name : "overhead"] += kWord * block.words();
  }
  return bytes;
}

class InspectTask : public FileTask {
 public:
  explicit InspectTask(const TaskSetup& setup) : FileTask(setup) {
    openInputOrCtf(std::nullopt);
    found_.path = file().name();
    found_.bytes = file().inputBytes;
    found_.isCompressed = found_.isCtf = ctfInput() != nullptr;
    if (found_.isCtf) return;
    found_.isCompressed = input().kind() == FileKind::compressed;
    found_.writerVersion = input().writerVersion();
    found_.source = input().source();
    found_.restoration = restorationOf(detail::ctf::Archive(input()));
  }

  MemoryNeed examine(const std::string& name) override {
    if (!found_.isCompressed) {
      examineClusters(name);
      return {};
    }
    const CompressedFrameInfo info = examineCompressed(name);
    const MemoryNeed need = needToDecompress(job(), info);
    return {need.total + kEntropyBytesPerCluster * info.header.nStoredClusters(), need.slot};
  }

  void read(Slot& slot) override {
    if (found_.isCompressed) readCompressed(slot);
  }

  /// Figures of damaged columns would mislead, so the digest is checked.
  void code(Slot& slot, Workspace& workspace) override {
    if (!found_.isCompressed) return;
    unpackColumns(slot, workspace);
    timed(slot.result.seconds.verify, [&] { decodeColumns(job(), false, slot, workspace); });
    slot.columns.download(slot.exec);
  }

  void write(Slot& slot) override {
    FrameStatistics& frame = found_.frames.emplace_back();
    frame.name = slot.result.name;
    if (found_.isCompressed) {
      describeCompressed(slot, frame);
    } else {
      describeClusters(frame);
      slot.result.clusters.input = frame.header.nInputClusters;
    }
  }

  void finish(const SourceRecord& /*source*/, FileResult& result) override {
    result.verified = found_.isCompressed && !found_.isCtf;
    console::block(job().json ? inspectionJson(found_) : inspectionTables(found_));
  }

 private:
  void describeClusters(FrameStatistics& frame) {
    const ClusterFrameInfo info = input().clusterInfo(frame.name);
    frame.header = {.nTracks = info.shape.tracks,
                    .nInputClusters = info.shape.clusters,
                    .solenoidBz = info.solenoidBz,
                    .maxTimeBin = info.maxTimeBin};
    for (const DatasetInfo& dataset : input().datasets(frame.name)) {
      frame.columns.push_back({dataset.name, dataset.entries, 0, dataset.storedBytes});
    }
  }

  std::map<std::string, std::uint64_t> storedBytesByColumn(Slot& slot) {
    if (slot.stored.encoding == Encoding::ans) {
      const auto& coded = slot.coded.host().view;
      return detail::ansBytesByColumn(slot.stored.header, {coded.data(), coded.size()});
    }
    std::map<std::string, std::uint64_t> bytes;
    for (const DatasetInfo& dataset : input().datasets(slot.result.name)) bytes[dataset.name] = dataset.storedBytes;
    return bytes;
  }

  void describeCompressed(Slot& slot, FrameStatistics& frame) {
    frame.header = slot.stored.header;
    frame.encoding = slot.stored.encoding == Encoding::ans ? "ans" : "columns";
    frame.verified = slot.stored.verified;
    frame.witnesses = slot.result.witnesses;
    std::map<std::string, std::uint64_t> bytes =
        found_.isCtf ? describeEntry(slot.ctf.entry, frame) : storedBytesByColumn(slot);
    frame.overheadBytes = bytes["overhead"];
    forEachColumn(
        [&](ColumnInfo column, const auto& view) {
          const std::string name(column.name);
          frame.columns.push_back({name, view.size(), entropyBits(widened(view)), bytes[name]});
        },
        slot.columns.host());
    frame.pairs = statisticsOfPairs(slot.columns.host());
  }

  Inspection found_;
};

}  // namespace

std::unique_ptr<FileTask> inspectTask(const TaskSetup& setup) { return std::make_unique<InspectTask>(setup); }

}  // namespace tpczip::jobs
