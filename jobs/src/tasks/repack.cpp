#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

class RepackTask : public FileTask {
 public:
  explicit RepackTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(FileKind::compressed);
    willWrite(FileKind::compressed);
  }

  MemoryNeed examine(const std::string& name) override {
    const CompressedFrameInfo info = examineCompressed(name);
    if (info.encoding == Encoding::columns && job().storage.encoding == config::Encoding::columns) {
      io().warn(file().name() + ": has the encoding columns already; --encoding ans would change it");
    }
    return needToDecompress(job(), info);
  }

  void read(Slot& slot) override { readCompressed(slot); }

  void code(Slot& slot, Workspace& workspace) override {
    unpackColumns(slot, workspace);
    // Damage must not pass into a new file, so the digest is checked either before the coding or after it.
    if (!verifies(slot)) timed(slot.result.seconds.verify, [&] { decodeColumns(job(), false, slot, workspace); });
    packColumns(job(), verifies(slot), slot, workspace);
  }

  void write(Slot& slot) override {
    writeCompressed(output(), job(), verifies(slot), slot);
    noteVerified(verifies(slot));
  }

 private:
  /// A frame that was verified stays so.
  [[nodiscard]] bool verifies(const Slot& slot) const { return job().verify || slot.stored.verified; }
};

}  // namespace

std::unique_ptr<FileTask> repackTask(const TaskSetup& setup) { return std::make_unique<RepackTask>(setup); }

}  // namespace tpczip::jobs
