#include "config/choices.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"
#include "tpczip/o2_buffers.hpp"

namespace tpczip::jobs {
namespace {

class ImportTask : public FileTask {
 public:
  explicit ImportTask(const TaskSetup& setup)
      : FileTask(setup),
        buffer_(file().input, {job().expect.solenoidBz, job().expect.maxTimeBin}, io()),
        isCompressed_(buffer_.format() == O2Format::compressed) {
    willWrite(isCompressed_ ? FileKind::compressed : FileKind::clusters);
    if (!isCompressed_ && job().storage.encoding == config::Encoding::ans)
      io().warn(file().name() + ": storage.encoding: has no effect on clusters that are not compressed; see compress");
    if (!isCompressed_ && config::variantNamedBy(job().o2Variant))
      io().warn(file().name() + ": o2.variant: has no effect on clusters that are not compressed");
    if (job().dictionary) io().warn(file().name() + ": o2.dictionary: has no effect on a buffer or a dump");
  }

  /// A buffer holds one frame and no name for it.
  std::vector<std::string> frames() override {
    std::vector<std::string> names = job().frames.value_or(std::vector<std::string>{"tf0"});
    if (names.size() > 1 || names.front() == "." || names.front().find('/') != std::string::npos) {
      throw Error(ErrorKind::badArgument,
                  "frames: for the import of a buffer this is the one name that the frame gets, without a slash");
    }
    return names;
  }

  MemoryNeed examine(const std::string& /*name*/) override {
    if (isCompressed_) return needToDecompress(job(), {.header = buffer_.header()});
    const std::uint64_t bytes = detail::frameBytes(buffer_.shape());
    return {bytes, bytes};
  }

  O2Frames o2Frames() override {
    return {isCompressed_ ? 1U : 0U, [this](std::uint64_t) { return CompressedFrameInfo{.header = buffer_.header()}; },
            [this](std::uint64_t, Slot& slot) { read(slot); }};
  }

  void read(Slot& slot) override {
    if (!isCompressed_) {
      timed(slot.result.seconds.read, [&] { buffer_.read(slot.exec, slot.frame.host()); });
      slot.result.clusters.input = slot.frame.host().time.size();
      return;
    }
    timed(slot.result.seconds.read, [&] { buffer_.read(slot.exec, slot.columns.host()); });
    takeO2Columns(slot);
  }

  void code(Slot& slot, Workspace& workspace) override {
    if (isCompressed_) packO2Columns(job(), slot, workspace);
  }

  void write(Slot& slot) override {
    if (isCompressed_) {
      writeCompressed(output(), job(), true, slot);
    } else {
      writeClusters(output(), slot);
    }
    noteVerified(isCompressed_);
  }

 private:
  O2Reader buffer_;
  bool isCompressed_;
};

}  // namespace

std::unique_ptr<FileTask> importTask(const TaskSetup& setup) {
  return detail::ctf::isRootFile(setup.file.input) || setup.file.input.extension() == ".root"
             ? importCtfTask(setup)
             : std::make_unique<ImportTask>(setup);
}

}  // namespace tpczip::jobs
