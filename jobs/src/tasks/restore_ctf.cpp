#include "ctf/restoration.hpp"
#include "plan/inputs.hpp"
#include "plan/write_gate.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::jobs {
namespace {

namespace ctf = detail::ctf;

class RestoreCtfTask : public FileTask {
 public:
  explicit RestoreCtfTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(std::nullopt);
    const std::optional<ctf::Original> original = archive().original();
    if (!original) {
      const bool isFromCtf = !input().frames().empty() && archive().recipe(input().frames().front());
      throw Error(ErrorKind::badData, isFromCtf ? "has only some frames of its CTF file, so that cannot be restored"
                                                : "was not imported from a CTF file, so there is none to restore; "
                                                  "--format buffer gives flat buffers");
    }
    original_ = *original;
    dictionary_ = archive().dictionary();
  }

  std::vector<std::string> frames() override {
    std::vector<std::string> names = FileTask::frames();
    if (names.size() != input().frames().size())
      throw Error(ErrorKind::badArgument, "frames: a CTF file can only be restored whole");
    if (names.size() != original_.entries)
      throw Error(ErrorKind::badData, "lacks frames of its CTF file, so that cannot be restored");
    isDone_ = job().overwrite != config::Overwrite::yes && isRestoredAlready();
    if (!isDone_) checkMayReplace(file().output, FileFormat::root);
    if (isDone_) names.clear();
    return names;
  }

  /// The payloads are smaller than the columns.
  MemoryNeed examine(const std::string& name) override {
    const CompressedFrameInfo info = examineCompressed(name);
    const std::uint64_t slot = 2 * detail::columnBytes(info.header) + info.ansBytes;
    return {slot + info.scratchBytes + ctf::kRestMemoryBytes, slot};
  }

  void read(Slot& slot) override {
    readCompressed(slot);
    readRecipe(input(), slot);
  }

  /// Each payload has a hash, which is a closer check of the columns than their digest.
  void code(Slot& slot, Workspace& workspace) override {
    unpackColumns(slot, workspace);
    remakePayloads(dictionary_, io().threads, slot);
  }

  void write(Slot& slot) override {
    timed(slot.result.seconds.write, [&] { restoration().write(std::exchange(slot.ctf.payloads, {})); });
  }

  void finish(const SourceRecord& /*source*/, FileResult& result) override {
    if (!result.missingFrames.empty()) {
      throw Error(ErrorKind::badData,
                  "has damaged frames, and a CTF file can only be restored whole; with --format buffer and a folder, "
                  "--salvage writes the others as buffers");
    }
    const IfExists ifExists = job().overwrite == config::Overwrite::no ? IfExists::keep : IfExists::replace;
    if (!isDone_ && !restoration().finish(archive(), ifExists)) isDone_ = isRestoredAlready();
    if (isDone_) markAsSkipped(result);
    result.bytes = original_.bytes;
    result.verified = true;
  }

 private:
  void markAsSkipped(FileResult& result) {
    result.status = FileStatus::skipped;
    result.frames.assign(input().frames().size(), {});
    for (std::size_t index = 0; index < result.frames.size(); ++index) {
      FrameResult& frame = result.frames[index];
      frame.name = input().frames()[index];
      frame.rank = result.rank;
      describeFrame(input().compressedInfo(frame.name).header, frame);
    }
  }

  ctf::Archive archive() { return ctf::Archive(input()); }

  ctf::Restoration& restoration() {
    return restoration_ ? *restoration_ : restoration_.emplace(file().output, original_, io());
  }

  /// Throws if another file has the output's name.
  [[nodiscard]] bool isRestoredAlready() const {
    if (!entryExists(file().output)) return false;
    if (statSource(file().output).size == original_.bytes && hashFile(file().output, io()) == original_.hash)
      return true;
    // A CTF file has no source record, so nothing shows that it is a stale output and not some other original.
    throw Error(ErrorKind::io, file().output.string() + ": exists with other contents; --overwrite would replace it");
  }

  ctf::Original original_;
  ctf::DictionaryCounts dictionary_;
  std::optional<ctf::Restoration> restoration_;
  bool isDone_ = false;
};

}  // namespace

std::unique_ptr<FileTask> restoreCtfTask(const TaskSetup& setup) { return std::make_unique<RestoreCtfTask>(setup); }

}  // namespace tpczip::jobs
