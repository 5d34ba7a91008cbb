#include "tasks/steps.hpp"

namespace tpczip::app {
namespace {

class DecompressTask : public FileTask {
 public:
  explicit DecompressTask(const TaskSetup& setup) : FileTask(setup) {
    openInputOrCtf(FileKind::compressed);
    willWrite(FileKind::clusters);
  }

  MemoryNeed examine(const std::string& name) override {
    return needToDecompress(job(), examineCompressed(name), job().decompression.withTracks);
  }

  void read(Slot& slot) override { readCompressed(slot); }

  void code(Slot& slot, Workspace& workspace) override {
    unpackColumns(slot, workspace);
    timed(slot.result.seconds.transform, [&] { decodeColumns(job(), job().decompression, slot, workspace); });
    slot.frame.download(slot.exec);
  }

  void write(Slot& slot) override {
    writeClusters(output(), slot, DecodedFrom{slot.stored.header, job().decompression.filters});
    if (ctfInput() != nullptr) writeCtfLabels(slot.result.name, slot.ctf);
    slot.result.clusters.filtered = slot.stored.header.nDecodedClusters() - slot.frame.host().time.size();
    noteVerified(ctfInput() == nullptr);
  }
};

}  // namespace

std::unique_ptr<FileTask> decompressTask(const TaskSetup& setup) { return std::make_unique<DecompressTask>(setup); }

}  // namespace tpczip::app
