#include "plan/inputs.hpp"
#include "report/frame_description.hpp"
#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::jobs {
namespace {

/// A name never chooses what is written. But a file must not get one that says it is the other kind, unasked.
void checkNameSuits(const TaskSetup& setup, bool isCtf) {
  const config::Path& output = setup.file.output;
  if (setup.job.format != config::Format::automatic || !endsIn(output, {isCtf ? ".o2bin" : ".root"})) return;
  const std::string misnamed = ", but " + output.string() + " is named like ";
  if (isCtf) {
    throw Error(ErrorKind::badArgument,
                "gives a CTF file" + misnamed + "a flat buffer; choose with --format ctf or --format buffer");
  }
  const std::string remedy =
      misnamed + "a CTF file; --format ctf writes a new CTF file, and --format buffer writes the buffer all the same";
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
    const bool isCtf = exportsCtfFile(job(), [&] { return input().restoresOriginal(); });
    checkNameSuits(setup, isCtf);
    isNewCtf_ =
        isCtf && !config::streams(job()) && !(input().restoresOriginal() && selectsAll(job(), input().info().frames));
    isNewCtf_ ? willWriteNewCtf() : willWrite(isCtf ? FileFormat::root : FileFormat::o2Buffer);
  }

  MemoryNeed examineFrame(const std::string& name) override {
    if (!readsCompressed()) {
      const ClusterFrameInfo info = examineClusters(name);
      return isNewCtf_ ? needToCompress(job(), info) : needToHold(info);
    }
    const CompressedFrameInfo info = examineCompressed(name);
    if (needsRecoding(info.header)) {
      const FrameHeader& header = info.header;
      MemoryNeed need = needToDecompress(job(), info, true);
      const FrameShape shape{header.nStoredClusters(), header.nTracks, header.nAttachedClusters, true};
      need.total = std::max(need.total, needToCompress(job(), {shape}).total + info.ansBytes + info.scratchBytes);
      return need;
    }
    if (!needsOfSinks().provesColumns) return needToDecompress(job(), info);
    const std::uint64_t bytes = detail::columnBytes(info.header) + info.ansBytes;
    const std::uint64_t restoring =
        info.encoding == Encoding::ans ? detail::restoringBytes(info.header, job().execution.kernels) : 0;
    return {bytes + restoring + info.scratchBytes, bytes};
  }

  /// O2's files have no digest, so this is the last chance to find damage.
  void code(Slot& slot, Workspace& workspace) override {
    if (!readsCompressed() && !isNewCtf_) return;
    const bool recodes = !readsCompressed() || needsRecoding(slot.host.info.header);
    if (readsCompressed()) unpackColumns(slot, workspace);
    if (readsCompressed() && !needsOfSinks().provesColumns)
      timed(slot.result.seconds.verify, [&] { decodeColumns(job(), recodes, slot, workspace); });
    if (recodes) compressForO2(slot, workspace);
    prepareForSinks(slot, slot.result.seconds.coding);
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    FileTask::finish(source, result);
    result.verified = readsCompressed() || isNewCtf_;
    if (result.status != FileStatus::skipped || !result.frames.empty()) return;
    // The sink has found its file whole, and so has asked for no frame.
    for (const std::string& name : input().info().frames) {
      FrameResult& frame = result.frames.emplace_back();
      frame.name = name;
      frame.rank = result.rank;
      describeFrame(input().compressedInfo(name), frame);
    }
  }

 private:
  /// O2 decodes with its own track model, and by its own modes, whatever a frame says. Truncation plays no part there.
  [[nodiscard]] bool needsRecoding(const FrameHeader& header) const {
    const bool hasOtherModes = ((header.nCompressionModes ^ job().o2Modes) & ~kModeTruncate) != 0;
    return isNewCtf_ && header.settingsKnown && (hasOtherModes || (header.trackModel != 0 && !header.hasO2Model()));
  }

  /// Loses nothing of the slot's frame, and decodes the columns again, which checks their digest.
  void compressForO2(Slot& slot, Workspace& workspace) const {
    const FrameHeader& before = slot.host.info.header;
    CompressionSettings settings{.differences = (job().o2Modes & kModeDifferences) != 0,
                                 .trackModel = (job().o2Modes & kModeTrackModel) != 0,
                                 .model = TrackModel::o2,
                                 .o2Variant = job().compression.o2Variant};
    if ((before.nCompressionModes & kModeDifferences) != 0) settings.sortOrder = before.sortOrder;
    DeviceCompressedFrame& columns = slot.columns.device();
    timed(slot.result.seconds.transform,
          [&] { compress(slot.exec, slot.frame.device(), settings, workspace, columns); });
    if (readsCompressed() && columns.header.digest != before.digest)
      throw Error(ErrorKind::badData, "digest: has changed with O2's track model");
    timed(slot.result.seconds.verify, [&] { decompress(slot.exec, columns, {}, workspace, slot.frame.device()); });
    columns.header.nCompressionModes |= before.nCompressionModes & kModeTruncate;
  }

  bool isNewCtf_ = false;
};

}  // namespace

std::unique_ptr<FileTask> exportTask(const TaskSetup& setup) { return std::make_unique<ExportTask>(setup); }

}  // namespace tpczip::jobs
