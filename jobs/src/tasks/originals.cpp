#include "tasks/originals.hpp"

#include "audit/accounts.hpp"
#include "audit/own_column_search.hpp"
#include "reader_state.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/internal/reference.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::jobs {
namespace {

/// By their bytes, so that a NaN equals itself.
template <class View>
bool holdSameValues(const View& a, const View& b) {
  return std::ranges::equal(std::as_bytes(std::span(a.data(), a.size())), std::as_bytes(std::span(b.data(), b.size())));
}

[[noreturn]] void failAgainst(const TaskSetup& setup, const std::string& frame, const std::string& cause) {
  const std::string place = frame.empty() ? setup.file.name() : placeOf(setup.file.name(), frame);
  throw Error(ErrorKind::badData, place + ": against " + setup.file.original.string() + ": " + cause);
}

class Hdf5Original : public Original {
 public:
  Hdf5Original(const TaskSetup& setup, FileReader& archive, FileKind kind)
      : setup_(setup), archive_(archive), original_(setup.file.original, setup.io) {
    if (original_.kind() == kind) return;
    throw Error(ErrorKind::badData,
                setup.file.original.string() +
                    (kind == FileKind::clusters ? ": is a compressed file, but the original must be a cluster file"
                                                : ": is a cluster file, but the original must be a compressed file"));
  }

  [[nodiscard]] std::vector<std::string> frames() const override { return original_.frames(); }

  void write(Slot& slot) override {
    if (!setup_.job.audit) return compareCarried(slot.result.name);
    detail::accountForFrame(original_.state(), archive_.state(), slot.result.name);
  }

  void accountForRest() override { detail::accountForRoot(original_.state(), archive_.state()); }

  void finish(FileResult& /*result*/) override {
    if (!setup_.job.audit) compareCarried(std::nullopt);
  }

 protected:
  TaskSetup setup_;
  FileReader& archive_;
  FileReader original_;

 private:
  void compareCarried(const std::optional<std::string>& frame) {
    const detail::Inventory before = original_.state().inventory(frame);
    const detail::Inventory after = archive_.state().inventory(frame);
    if (const auto difference = before.differenceIn(after)) failAgainst(setup_, frame.value_or(""), *difference);
    if (!frame || original_.kind() != FileKind::clusters) return;
    detail::within(setup_.file.name(), [&] { detail::compareOwnColumns(original_.state(), archive_.state(), *frame); });
  }
};

class ClusterOriginal : public Hdf5Original {
 public:
  ClusterOriginal(const TaskSetup& setup, FileReader& archive) : Hdf5Original(setup, archive, FileKind::clusters) {}

  MemoryNeed examine(const std::string& name) override {
    const ClusterFrameInfo info = original_.clusterInfo(name);
    hasTracks_ = hasTracks_ || info.shape.tracks != 0 || info.shape.hasAttachment;
    const std::uint64_t bytes = detail::frameBytes(info.shape);
    return {bytes + info.scratchBytes, bytes};
  }

  void read(Slot& slot) override {
    timed(slot.result.seconds.read, [&] { original_.read(slot.exec, slot.result.name, slot.original); });
  }

  void code(Slot& slot) override {
    slot.frame.download(slot.exec);
    slot.waitForCopies();
    const FrameHeader& header = slot.stored.header;
    detail::within("against " + setup_.file.original.string(), [&] {
      // An audit takes nothing on the archive's word.
      const CompressionSettings settings = setup_.job.audit ? setup_.job.compression : detail::settingsOf(header);
      const auto comparison = detail::compareWithOriginal(slot.original, settings, slot.frame.host());
      if (!comparison.equal()) throw Error(ErrorKind::badData, comparison.describe());
      if (header.settingsKnown && header.nInputClusters != slot.original.time.size()) {
        throw Error(ErrorKind::badData, "nInputClusters: is " + std::to_string(header.nInputClusters) +
                                            ", but the original has " + std::to_string(slot.original.time.size()));
      }
      slot.result.clusters.cappedValues = comparison.nCappedValues;
    });
  }

  void finish(FileResult& result) override {
    Hdf5Original::finish(result);
    if (!setup_.job.audit) return;
    result.notKept.insert("the order of the clusters within a row");
    if (hasTracks_) result.notKept.insert("the tracker's tracks and attachment words");
  }

 private:
  bool hasTracks_ = false;
};

/// The input of a `repack`. The archive has been decoded to its own digest, so equal headers mean equal clusters.
class CompressedOriginal : public Hdf5Original {
 public:
  CompressedOriginal(const TaskSetup& setup, FileReader& archive)
      : Hdf5Original(setup, archive, FileKind::compressed) {}

  MemoryNeed examine(const std::string& name) override {
    if (original_.compressedInfo(name).header != archive_.compressedInfo(name).header)
      failAgainst(setup_, name, "the headers differ");
    return {};
  }
};

class BufferOriginal : public Original {
 public:
  BufferOriginal(const TaskSetup& setup, const FileReader& archive)
      : setup_(setup),
        buffer_(setup.file.original, {setup.job.expect.solenoidBz, setup.job.expect.maxTimeBin}, setup.io) {
    if (isCompressed() != (archive.kind() == FileKind::compressed))
      failAgainst(setup, "", "it is another kind of file than the import gives");
  }

  [[nodiscard]] std::vector<std::string> frames() const override {
    return setup_.job.frames.value_or(std::vector<std::string>{"tf0"});
  }

  MemoryNeed examine(const std::string& /*name*/) override {
    return {isCompressed() ? detail::columnBytes(buffer_.header()) : detail::frameBytes(buffer_.shape()), 0};
  }

  void code(Slot& slot) override {
    if (isCompressed()) slot.columns.download(slot.exec);
  }

  void write(Slot& slot) override {
    if (!(isCompressed() ? hasColumns(slot) : hasFrame(slot)))
      failAgainst(setup_, slot.result.name, "the values differ");
  }

 private:
  [[nodiscard]] bool isCompressed() const { return buffer_.format() == O2Format::compressed; }

  bool hasColumns(Slot& slot) const {
    HostCompressedFrame columns;
    buffer_.read(slot.exec, columns);
    const FrameHeader& stored = slot.stored.header;
    return areAlikeInO2Buffer(columns, slot.columns.host()) && columns.header.solenoidBz == stored.solenoidBz &&
           columns.header.maxTimeBin == stored.maxTimeBin;
  }

  bool hasFrame(Slot& slot) const {
    HostFrame frame;
    buffer_.read(slot.exec, frame);
    const HostFrame& stored = slot.frame.host();
    bool same = frame.solenoidBz == stored.solenoidBz && frame.maxTimeBin == stored.maxTimeBin;
    detail::forEachFrameColumn(
        frame.shape(), [&](const char*, std::uint64_t, auto& x, auto& y) { same = same && holdSameValues(x, y); },
        std::as_const(frame), stored);
    return same;
  }

  TaskSetup setup_;
  O2Reader buffer_;
};

}  // namespace

std::unique_ptr<Original> openOriginal(const TaskSetup& setup, FileReader& archive) {
  if (setup.job.task == config::Task::importO2) return std::make_unique<BufferOriginal>(setup, archive);
  if (setup.job.task == config::Task::repack) return std::make_unique<CompressedOriginal>(setup, archive);
  return std::make_unique<ClusterOriginal>(setup, archive);
}

bool areAlikeInO2Buffer(const HostFrame& a, const HostFrame& b) {
  bool same = holdSameValues(a.nClusters, b.nClusters);
  detail::forEachClusterField([&](const char*, auto& x, auto& y) { same = same && holdSameValues(x, y); }, a, b);
  return same;
}

bool areAlikeInO2Buffer(const HostCompressedFrame& a, const HostCompressedFrame& b) {
  bool same = ((a.header.nCompressionModes ^ b.header.nCompressionModes) & (kModeTruncate | kModeDifferences)) == 0;
  forEachColumn([&](ColumnInfo, auto& x, auto& y) { same = same && holdSameValues(x, y); }, a, b);
  return same;
}

}  // namespace tpczip::jobs
