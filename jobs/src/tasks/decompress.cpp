#include "report/inexactness.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/filters.hpp"

namespace tpczip::jobs {
namespace {

constexpr const char* kHowToMendArchive =
    "; to find the variant anew or to give another field, import the original again with --overwrite-stale, or export "
    "this archive and import that if the original is gone";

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
    timed(slot.result.seconds.transform, [&] {
      const DecompressionSettings& settings = job().decompression;
      decodeColumns(job(), settings.withTracks, slot, workspace);
      if (const auto inexactness = inexactnessOf(slot.result); inexactness && !job().acceptInexact) {
        throw Error(ErrorKind::badData,
                    inexactness->words + (ctfInput() == nullptr ? kHowToMendArchive : "") +
                        "; --accept-inexact, or accept_inexact=True in Python, gives the clusters as they decode");
      }
      detail::applyFilters(slot.exec, settings.filters, workspace, slot.frame.device(),
                           slot.stored.hasOwnColumns ? &slot.kept : nullptr);
      // The workspace's next frame runs on another instance.
      if constexpr (kHasOwnDeviceMemory) slot.exec.fence("tpczip::filtered");
    });
    slot.frame.download(slot.exec);
  }

  void write(Slot& slot) override {
    writeClusters(output(), slot,
                  DecodedFrom{slot.stored.header, job().decompression.filters, slot.kept, slot.result.witnesses});
    if (ctfInput() != nullptr) writeCtfLabels(slot.result.name, slot.ctf);
    slot.result.clusters.filtered = slot.stored.header.nDecodedClusters() - slot.frame.host().time.size();
    noteVerified(ctfInput() == nullptr);
  }
};

}  // namespace

std::unique_ptr<FileTask> decompressTask(const TaskSetup& setup) { return std::make_unique<DecompressTask>(setup); }

}  // namespace tpczip::jobs
