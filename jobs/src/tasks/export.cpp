#include <strings.h>

#include "report/frame_description.hpp"
#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::jobs {
namespace {

/// A name never chooses what is written. But a file must not get one that says it is the other kind, unasked.
void checkNameSuits(const TaskSetup& setup, bool isCtf) {
  const config::Path& output = setup.file.output;
  if (setup.job.format != config::Format::automatic ||
      strcasecmp(output.extension().c_str(), isCtf ? ".o2bin" : ".root") != 0)
    return;
  const std::string misnamed = ", but " + output.string() + " is named like ";
  if (isCtf) {
    throw Error(ErrorKind::badArgument,
                "gives a CTF file" + misnamed + "a flat buffer; choose with --format ctf or --format buffer");
  }
  const std::string remedy = misnamed + "a CTF file; --format buffer writes it all the same";
  if (setup.job.frames) {
    throw Error(ErrorKind::badArgument,
                "frames: a CTF file can only be restored whole, so this gives a flat buffer" + remedy);
  }
  throw Error(ErrorKind::badData,
              "holds no whole CTF file, so that cannot be restored; it gives a flat buffer" + remedy);
}

class ExportTask : public FileTask {
 public:
  explicit ExportTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(Formats::ofTpczip, std::nullopt);
    // Damage throws here, and so never passes for an archive without a CTF file.
    const bool isCtf = restoresCtfFile(job(), [&] { return input().restoresOriginal(); });
    checkNameSuits(setup, isCtf);
    willWrite(isCtf ? FileFormat::root : FileFormat::o2Buffer);
  }

  MemoryNeed examineFrame(const std::string& name) override {
    if (!readsCompressed()) return needToHold(examineClusters(name));
    const CompressedFrameInfo info = examineCompressed(name);
    if (!needsOfSinks().provesColumns) return needToDecompress(job(), info);
    const std::uint64_t bytes = detail::columnBytes(info.header) + info.ansBytes;
    const std::uint64_t restoring =
        info.encoding == Encoding::ans ? detail::restoringBytes(info.header, job().execution.kernels) : 0;
    return {bytes + restoring + info.scratchBytes, bytes};
  }

  /// O2's files have no digest, so this is the last chance to find damage.
  void code(Slot& slot, Workspace& workspace) override {
    if (!readsCompressed()) return;
    unpackColumns(slot, workspace);
    if (!needsOfSinks().provesColumns)
      timed(slot.result.seconds.verify, [&] { decodeColumns(job(), false, slot, workspace); });
    prepareForSinks(slot, slot.result.seconds.coding);
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    FileTask::finish(source, result);
    result.verified = readsCompressed();
    if (result.status != FileStatus::skipped || !result.frames.empty()) return;
    // The sink has found its file whole, and so has asked for no frame.
    for (const std::string& name : input().info().frames) {
      FrameResult& frame = result.frames.emplace_back();
      frame.name = name;
      frame.rank = result.rank;
      describeFrame(input().compressedInfo(name), frame);
    }
  }
};

}  // namespace

std::unique_ptr<FileTask> exportTask(const TaskSetup& setup) { return std::make_unique<ExportTask>(setup); }

}  // namespace tpczip::jobs
