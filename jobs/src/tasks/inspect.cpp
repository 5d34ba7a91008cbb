#include <algorithm>

#include "statistics/entropy.hpp"
#include "statistics/inspection.hpp"
#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"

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

class InspectTask : public FileTask {
 public:
  explicit InspectTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::any, std::nullopt);
    found_ = {file().name(), file().inputBytes, input().info(), input().restoration(), windowsOfSkim(), {}};
  }

  MemoryNeed examineFrame(const std::string& name) override {
    if (!readsCompressed()) {
      examineClusters(name);
      return {};
    }
    const CompressedFrameInfo info = examineCompressed(name);
    const MemoryNeed need = needToDecompress(job(), info);
    return {need.total + kEntropyBytesPerCluster * info.header.nStoredClusters(), need.slot};
  }

  void read(Slot& slot) override {
    if (readsCompressed()) FileTask::read(slot);
  }

  /// Figures of damaged columns would mislead, so the digest is checked.
  void code(Slot& slot, Workspace& workspace) override {
    if (!readsCompressed()) return;
    unpackColumns(slot, workspace);
    timed(slot.result.seconds.verify, [&] { decodeColumns(job(), false, slot, workspace); });
    slot.columns.download(slot.exec);
  }

  void write(Slot& slot) override {
    FrameStatistics& frame = found_.frames.emplace_back();
    frame.name = slot.result.name;
    frame.layout = input().layoutOf(slot.host);
    readsCompressed() ? describeCompressed(slot, frame) : describeClusters(slot, frame);
  }

  void finish(const SourceRecord& /*source*/, FileResult& result) override {
    result.verified = readsCompressed() && !input().info().isFromO2;
    result.findings = describeInspection(found_);
  }

 private:
  std::optional<std::uint64_t> windowsOfSkim() {
    try {
      const auto windows = input().windowsOfSkim();
      return windows ? std::optional(windows->size()) : std::nullopt;
    } catch (const Error& error) {
      io().warn(error.what());  // An archive's frames can be sound although its rest is not.
      return std::nullopt;
    }
  }

  void describeClusters(Slot& slot, FrameStatistics& frame) {
    const ClusterFrameInfo info = input().clusterInfo(frame.name);
    slot.result.clusters.input = info.shape.clusters;
    frame.header = {.nTracks = info.shape.tracks,
                    .nInputClusters = info.shape.clusters,
                    .solenoidBz = info.solenoidBz,
                    .maxTimeBin = info.maxTimeBin};
    for (const DatasetInfo& dataset : frame.layout.datasets)
      frame.columns.push_back({dataset.name, dataset.entries, 0, dataset.storedBytes});
  }

  static void describeCompressed(Slot& slot, FrameStatistics& frame) {
    frame.header = slot.host.info.header;
    frame.verified = slot.host.info.verified;
    frame.witnesses = slot.result.witnesses;
    const std::vector<DatasetInfo>& datasets = frame.layout.datasets;
    forEachColumn(
        [&](ColumnInfo column, const auto& view) {
          const auto stored = std::ranges::find(datasets, column.name, &DatasetInfo::name);
          frame.columns.push_back({std::string(column.name), view.size(), entropyBits(widened(view)),
                                   stored == datasets.end() ? 0 : stored->storedBytes});
        },
        slot.host.columns);
    frame.pairs = statisticsOfPairs(slot.host.columns);
  }

  Inspection found_;
};

}  // namespace

std::unique_ptr<FileTask> inspectTask(const TaskSetup& setup) { return std::make_unique<InspectTask>(setup); }

}  // namespace tpczip::jobs
