#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

class DecompressTask : public FileTask {
 public:
  explicit DecompressTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::any, FileKind::compressed);
    willWrite(FileFormat::clusters);
  }

  MemoryNeed examineFrame(const std::string& name) override {
    return needToDecompress(job(), examineCompressed(name), job().decompression.withTracks);
  }

  void read(Slot& slot) override {
    slot.host.wanted = selectionToRead(job());
    FileTask::read(slot);
  }

  void code(Slot& slot, Workspace& workspace) override {
    decodeForUser(job(), input(), slot, workspace);
    slot.frame.download(slot.exec);
    const FrameHeader& header = slot.host.info.header;
    slot.host.decodedFrom = {header, job().decompression.filters, slot.kept, slot.result.witnesses, slot.keptTracks};
    slot.result.clusters.filtered = header.nDecodedClusters() - slot.host.clusters.time.size();
  }

  /// O2's files have no digest to check, and that of a frame needs all its blocks.
  [[nodiscard]] bool isVerified(const Slot& slot) const override {
    return !input().info().isFromO2 && !slot.host.excerpt;
  }
};

}  // namespace

std::unique_ptr<FileTask> decompressTask(const TaskSetup& setup) { return std::make_unique<DecompressTask>(setup); }

}  // namespace tpczip::jobs
