#include <strings.h>

#include <algorithm>

#include "ctf/archive.hpp"
#include "plan/inputs.hpp"
#include "plan/write_gate.hpp"
#include "reader_state.hpp"
#include "report/text.hpp"
#include "tasks/originals.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::jobs {
namespace {

/// O2's decoder takes the modes from its own settings, not from the header, and garbles a frame that has others.
void checkModesOfO2(const FrameHeader& header, std::uint32_t modesOfO2) {
  if (header.nCompressionModes == modesOfO2 || header.nStoredClusters() == 0) return;
  const std::string modes = std::to_string(header.nCompressionModes);
  throw Error(ErrorKind::badData, "nCompressionModes: is " + modes +
                                      ", but O2 decodes by its own setting, taken to be " + std::to_string(modesOfO2) +
                                      "; set O2's compression modes to " + modes + ", and say so with --o2-modes " +
                                      modes);
}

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
    warnOfOwnColumns(name);
    if (!isCompressed_) {
      const ClusterFrameInfo info = examineClusters(name);
      const std::uint64_t bytes = detail::frameBytes(info.shape);
      return {2 * bytes + info.scratchBytes, bytes};
    }
    const CompressedFrameInfo info = examineCompressed(name);
    try {
      checkExportable(info.header);
      checkModesOfO2(info.header, job().o2Modes);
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
    timed(slot.result.seconds.verify, [&] { decodeColumns(job(), false, slot, workspace); });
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
  void warnOfOwnColumns(const std::string& name) {
    std::string columns;
    input().state().withAnyFrame(name, [&](const detail::StoredFrame& frame) {
      for (const detail::OwnMember& member : frame.ownColumns().members) {
        if (member.object.isDataset()) columns.append(columns.empty() ? "" : ", ").append(member.path);
      }
    });
    if (columns.empty()) return;
    io().warn(file().name() +
              ": O2's buffer has no place for columns of your own, so these are left out: " + printable(columns));
  }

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
      checkMayReplace(path, FileFormat::o2Buffer);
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

}  // namespace

std::unique_ptr<FileTask> exportTask(const TaskSetup& setup) {
  const config::Path& input = setup.file.input;
  // Damage throws here, and so never passes for an archive without a CTF file.
  const bool isCtf = restoresCtfFile(setup.job, [&] {
    return !detail::ctf::isRootFile(input) && detail::ctf::Archive(FileReader(input)).original().has_value();
  });
  checkNameSuits(setup, isCtf);
  return isCtf ? restoreCtfTask(setup) : std::make_unique<ExportTask>(setup);
}

}  // namespace tpczip::jobs
