#include "tasks/file_task.hpp"
#include "tasks/recoding_step.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

class RepackTask : public FileTask {
 public:
  explicit RepackTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::ofTpczip, FileKind::compressed);
    willWrite(FileFormat::compressed);
  }

  MemoryNeed examineFrame(const std::string& name) override {
    const CompressedFrameInfo info = examineCompressed(name);
    if (info.encoding == Encoding::columns && !info.isInRest && job().storage.encoding == config::Encoding::columns) {
      io().warn(file().name() + ": has the encoding columns already; --encoding ans would change it");
    }
    if (job().compression.findTracks && !wouldRecode(job(), info.header)) io().warn(file().name() + kIdleFinder);
    return needToDecompress(job(), info);
  }

  void code(Slot& slot, Workspace& workspace) override {
    unpackColumns(slot, workspace);
    if (wouldRecode(job(), slot.host.info.header)) {
      timed(slot.result.seconds.verify, [&] { decodeForPacking(job(), slot, workspace); });
      slot.columns.download(slot.exec);
      slot.waitForCopies();
      packDecodedColumns(job(), slot, workspace);
      return prepareForSinks(slot, slot.result.seconds.coding);
    }
    const bool verifies = job().verify || slot.host.info.verified;  // A frame that was verified stays so.
    // Damage must not pass into a new file, so the digest is checked either before the coding or after it.
    if (!verifies || slot.host.info.lacksDigest)
      timed(slot.result.seconds.verify, [&] { decodeColumns(job(), false, slot, workspace); });
    packColumns(job(), verifies, slot, workspace);
    prepareForSinks(slot, slot.result.seconds.coding);
  }
};

}  // namespace

std::unique_ptr<FileTask> repackTask(const TaskSetup& setup) { return std::make_unique<RepackTask>(setup); }

}  // namespace tpczip::jobs
