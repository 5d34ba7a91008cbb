#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/discarding.hpp"

namespace tpczip::jobs {
namespace {

class CompressTask : public FileTask {
 public:
  explicit CompressTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::ofTpczip, FileKind::clusters);
    willWrite(FileFormat::compressed);
  }

  MemoryNeed examineFrame(const std::string& name) override {
    const ClusterFrameInfo info = examineClusters(name);
    const FrameShape& shape = info.shape;
    if (job().compression.rejection != Rejection::none && shape.tracks != 0 && shape.clusters != 0 &&
        !shape.hasAttachment) {
      io().warn(file().name() +
                ": clusters/attachment: is absent, so rejection goes by words derived from the tracks; the tracker "
                "would have chosen a little differently");
    }
    return needToCompress(job(), info);
  }

  void code(Slot& slot, Workspace& workspace) override {
    timed(slot.result.seconds.transform, [&] {
      if (slot.savesMemory()) {
        detail::compressAndDiscard(slot.exec, slot.frame.device(), job().compression, workspace, slot.columns.device());
      } else {
        compress(slot.exec, slot.frame.device(), job().compression, workspace, slot.columns.device());
      }
    });
    packColumns(job(), job().verify, slot, workspace);
  }
};

}  // namespace

std::unique_ptr<FileTask> compressTask(const TaskSetup& setup) { return std::make_unique<CompressTask>(setup); }

}  // namespace tpczip::jobs
