#include <algorithm>

#include "plan/inputs.hpp"
#include "plan/write_gate.hpp"
#include "report/text.hpp"
#include "tasks/originals.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::app {
namespace {

class ExportTask : public FileTask {
 public:
  explicit ExportTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(std::nullopt);
    isCompressed_ = input().kind() == FileKind::compressed;
  }

  std::vector<std::string> frames() override {
    std::vector<std::string> names = FileTask::frames();
    if (names.empty()) io().warn(file().name() + ": has no frames, so no buffer is written");

    if (names.size() > 1 && file().outputIsNamed) {
      throw Error(ErrorKind::badArgument,
                  file().name() + ": has " + counted(names.size(), "frame") +
                      ", but a buffer holds one; choose one with --frames, or give a folder as the output");
    }
    return names;
  }

  /// The slot counts twice, since an existing buffer is read for comparison.
  MemoryNeed examine(const std::string& name) override {
    if (!isCompressed_) {
      const ClusterFrameInfo info = examineClusters(name);
      const std::uint64_t bytes = detail::frameBytes(info.shape);
      return {2 * bytes + info.scratchBytes, bytes};
    }
    const CompressedFrameInfo info = examineCompressed(name);
    try {
      checkExportable(info.header);
    } catch (const Error& error) {
      throw error.within(placeOf(file().name(), name));
    }
    if (info.header.nFoundTracks != 0) {
      io().warn(file().name() +
                ": nFoundTracks: has no place in O2's buffer, where found tracks look like a tracker's");
    }
    const MemoryNeed need = needToDecompress(job(), info);
    return {need.total + detail::columnBytes(info.header), need.slot};
  }

  void read(Slot& slot) override {
    if (isCompressed_) {
      readCompressed(slot);
    } else {
      readClusters(input(), slot);
    }
  }

  /// O2's buffer has no digest, so this is the last chance to find damage.
  void code(Slot& slot, Workspace& workspace) override {
    if (!isCompressed_) return;
    unpackColumns(slot, workspace);
    timed(slot.result.seconds.verify, [&] { decodeColumns(job(), {}, slot, workspace); });
    slot.columns.download(slot.exec);
  }

  void write(Slot& slot) override {
    const FrameHeader& header = slot.stored.header;
    timed(slot.result.seconds.write, [&] {
      if (isCompressed_) {
        writeBuffer(slot, slot.columns.host(), {header.solenoidBz, header.maxTimeBin});
      } else {
        writeBuffer(slot, slot.frame.host(), {slot.frame.host().solenoidBz, slot.frame.host().maxTimeBin});
      }
    });
  }

  void finish(const SourceRecord& /*source*/, FileResult& result) override {
    result.bytes = bytes_;
    result.verified = isCompressed_;
    if (!wroteAny_ && bytes_ != 0) result.status = FileStatus::skipped;
  }

 private:
  /// A buffer has no place for a source record, so one that exists counts as done if it holds this very frame.
  template <class Data>
  void writeBuffer(const Slot& slot, const Data& data, const Conditions& conditions) {
    const config::Path path = pathOfBuffer(file(), slot.result.name, input().frames().size());
    const config::Overwrite overwrite = job().overwrite;
    if (overwrite != config::Overwrite::yes && !entryExists(path) && writeO2(path, data, io(), IfExists::keep)) {
      wroteAny_ = true;
    } else if (overwrite == config::Overwrite::yes || !holds(path, slot.exec, data, conditions)) {
      if (overwrite == config::Overwrite::no)
        throw Error(ErrorKind::io, path.string() + ": exists with other contents; --overwrite would replace it");
      checkMayReplace(path, detail::Contents::o2Buffer);
      writeO2(path, data, io(), IfExists::replace);
      wroteAny_ = true;
    }
    bytes_ += std::filesystem::file_size(path);
  }

  template <class Data>
  bool holds(const config::Path& path, const ExecSpace& exec, const Data& data, const Conditions& conditions) const {
    Data existing;
    try {
      O2Reader(path, conditions, io(), isCompressed_ ? O2Format::compressed : O2Format::clusters).read(exec, existing);
    } catch (const Error&) {
      return false;
    }
    return areAlikeInO2Buffer(data, existing);
  }

  bool isCompressed_ = false;

  bool wroteAny_ = false;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<FileTask> exportTask(const TaskSetup& setup) {
  return setup.file.output.extension() == ".root" ? restoreCtfTask(setup) : std::make_unique<ExportTask>(setup);
}

}  // namespace tpczip::app
