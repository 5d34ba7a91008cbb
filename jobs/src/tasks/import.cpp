#include "tasks/file_task.hpp"
#include "tasks/recoding_step.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

class ImportTask : public FileTask {
 public:
  explicit ImportTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::ofO2, std::nullopt);
    willWrite(readsCompressed() ? FileFormat::compressed : FileFormat::clusters);
    if (!readsCompressed() && writesAns(job()))
      io().warn(file().name() + ": storage.encoding: has no effect on clusters that are not compressed; see compress");
    if (job().compression.findTracks && !(readsCompressed() && writesAns(job())))
      io().warn(file().name() + kIdleFinder);
  }

  MemoryNeed examineFrame(const std::string& name) override {
    return readsCompressed() ? needToDecompress(job(), examineCompressed(name)) : needToHold(examineClusters(name));
  }

  /// The sink gets the columns as they will be read back, so what it proves covers the encoding too.
  void code(Slot& slot, Workspace& workspace) override {
    if (!readsCompressed()) return;
    timed(slot.result.seconds.transform, [&] { decodeForPacking(job(), slot, workspace); });
    packDecodedColumns(job(), slot, workspace);
    prepareForSinks(slot, slot.result.seconds.verify);
  }
};

}  // namespace

std::unique_ptr<FileTask> importTask(const TaskSetup& setup) { return std::make_unique<ImportTask>(setup); }

}  // namespace tpczip::jobs
