#include "cluster/digest.hpp"
#include "frame/memory_needs.hpp"
#include "tasks/steps.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::app {
namespace {

/// O2's buffers have no digest, so it is taken from the clusters that their columns decode to. None is attached.
std::uint64_t digestOfUnattached(const HostCompressedFrame& columns) {
  const bool hasSteps = (columns.header.nCompressionModes & kModeDifferences) != 0;
  std::uint64_t digest = 0;
  std::size_t i = 0;
  for (std::uint32_t sectorRow = 0; sectorRow < kSectorRows; ++sectorRow) {
    const std::size_t end = std::min<std::size_t>(i + columns.nSliceRowClusters(sectorRow), columns.qTotU.size());
    for (detail::Fields fields{}; i < end; ++i) {
      fields = {.time = (columns.timeDiffU(i) + (hasSteps ? fields.time : 0)) & detail::kTimeMask,
                .pad = (columns.padDiffU(i) + (hasSteps ? fields.pad : 0)) & detail::kPadMask,
                .sigmaTime = columns.sigmaTimeU(i),
                .sigmaPad = columns.sigmaPadU(i),
                .qMax = columns.qMaxU(i),
                .qTot = columns.qTotU(i),
                .flags = columns.flagsU(i)};
      digest += detail::clusterHash(detail::Record::of(fields, 0), sectorRow);
    }
  }
  return digest;
}

class ImportTask : public FileTask {
 public:
  explicit ImportTask(const TaskSetup& setup)
      : FileTask(setup),
        buffer_(file().input, {job().expect.solenoidBz, job().expect.maxTimeBin}, io()),
        isCompressed_(buffer_.format() == O2Format::compressed) {
    willWrite(isCompressed_ ? FileKind::compressed : FileKind::clusters);
  }

  /// A buffer holds one frame and no name for it.
  std::vector<std::string> frames() override {
    return {job().frames.value_or(std::vector<std::string>{"tf0"}).front()};
  }

  MemoryNeed examine(const std::string& /*name*/) override {
    if (isCompressed_) return needToDecompress(job(), {.header = buffer_.header()});
    const std::uint64_t bytes = detail::frameBytes(buffer_.shape());
    return {bytes, bytes};
  }

  void read(Slot& slot) override {
    if (!isCompressed_) {
      timed(slot.result.seconds.read, [&] { buffer_.read(slot.copies, slot.frame.host()); });
      slot.result.clusters.input = slot.frame.host().time.size();
      return;
    }
    HostCompressedFrame& columns = slot.columns.host();
    timed(slot.result.seconds.read, [&] { buffer_.read(slot.copies, columns); });
    timed(slot.result.seconds.transform, [&] { columns.header.digest = digestOfUnattached(columns); });
    slot.columns.upload(slot.copies);
  }

  void code(Slot& slot, Workspace& workspace) override {
    if (isCompressed_) packColumns(job(), true, slot, workspace);
  }

  void write(Slot& slot) override {
    if (isCompressed_) {
      writeCompressed(output(), job(), true, slot);
    } else {
      writeClusters(output(), slot);
    }
    noteVerified(isCompressed_);
  }

 private:
  O2Reader buffer_;
  bool isCompressed_;
};

}  // namespace

std::unique_ptr<FileTask> importTask(const TaskSetup& setup) { return std::make_unique<ImportTask>(setup); }

}  // namespace tpczip::app
