#include <algorithm>

#include "frame/frame_columns.hpp"
#include "frame/memory_needs.hpp"
#include "report/text.hpp"
#include "tasks/steps.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::app {
namespace {

template <class View>
bool holdSameValues(const View& a, const View& b) {
  return std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size());
}

bool exportAlike(const HostFrame& a, const HostFrame& b) {
  bool same = holdSameValues(a.nClusters, b.nClusters);
  detail::forEachClusterField([&](const char*, auto& x, auto& y) { same = same && holdSameValues(x, y); }, a, b);
  return same;
}

bool exportAlike(const HostCompressedFrame& a, const HostCompressedFrame& b) {
  bool same = ((a.header.nCompressionModes ^ b.header.nCompressionModes) & (kModeTruncate | kModeDifferences)) == 0;
  forEachColumn([&](ColumnInfo, auto& x, auto& y) { same = same && holdSameValues(x, y); }, a, b);
  return same;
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
    hasSeveralFrames_ = input().frames().size() > 1;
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
    slot.columns.download(slot.copies);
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
  [[nodiscard]] config::Path bufferPath(const std::string& frame) const {
    config::Path path = file().output;
    if (hasSeveralFrames_ && !file().outputIsNamed) path.replace_extension() += "." + frame + ".o2bin";
    return path;
  }

  /// A buffer has no place for a source record, so one that exists counts as done if it holds this very frame.
  template <class Data>
  void writeBuffer(const Slot& slot, const Data& data, const Conditions& conditions) {
    const config::Path path = bufferPath(slot.result.name);
    if (writeO2(path, data, io(), ifExists())) {
      wroteAny_ = true;
    } else if (!holds(path, slot.copies, data, conditions)) {
      throw Error(ErrorKind::io, path.string() + ": exists with other contents; --overwrite would replace it");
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
    return exportAlike(data, existing);
  }

  bool isCompressed_ = false;
  bool hasSeveralFrames_ = false;
  bool wroteAny_ = false;
  std::uint64_t bytes_ = 0;
};

}  // namespace

std::unique_ptr<FileTask> exportTask(const TaskSetup& setup) {
  return setup.file.output.extension() == ".root" ? restoreCtfTask(setup) : std::make_unique<ExportTask>(setup);
}

}  // namespace tpczip::app
