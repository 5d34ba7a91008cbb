#include <algorithm>

#include "frame/memory_needs.hpp"
#include "layout/natural_order.hpp"
#include "plan/source_settings.hpp"
#include "reference/comparison.hpp"
#include "tasks/ctf_check.hpp"
#include "tasks/steps.hpp"

namespace tpczip::app {
namespace {

class VerifyTask : public FileTask {
 public:
  explicit VerifyTask(const TaskSetup& setup) : FileTask(setup) {
    openInput(FileKind::compressed);
    noteVerified(true);
    if (CtfCheck::applies(setup, input())) ctf_.emplace(setup, input());
    if (const auto* const entries = ctf_ ? ctf_->originalFrames() : nullptr) {
      checkHasAll(*entries);
    } else if (!file().original.empty()) {
      openOriginal();
    }
  }

  MemoryNeed examine(const std::string& name) override {
    const CompressedFrameInfo stored = examineCompressed(name);
    MemoryNeed need = needToDecompress(job(), stored);
    if (ctf_)
      need = {need.total + detail::columnBytes(stored.header) + detail::ctf::kRestMemoryBytes,
              need.slot + detail::columnBytes(stored.header)};
    if (!original_) return need;
    if (!hasFrame(*original_, name)) {
      throw Error(ErrorKind::badData, placeOf(file().name(), name) + ": is not in " + file().original.string());
    }
    const ClusterFrameInfo info = original_->clusterInfo(name);
    const std::uint64_t bytes = detail::frameBytes(info.shape);
    return {need.total + bytes + info.scratchBytes, need.slot + bytes};
  }

  void read(Slot& slot) override {
    readCompressed(slot);
    if (ctf_) ctf_->read(slot);
    if (original_)
      timed(slot.result.seconds.read, [&] { original_->read(slot.copies, slot.result.name, slot.original); });
  }

  void code(Slot& slot, Workspace& workspace) override {
    unpackColumns(slot, workspace);
    timed(slot.result.seconds.transform, [&] { decodeColumns(job(), {}, slot, workspace); });
    if (ctf_) ctf_->code(slot);
    if (original_) timed(slot.result.seconds.verify, [&] { compare(slot); });
  }

  void write(Slot& slot) override {
    if (ctf_) timed(slot.result.seconds.verify, [&] { ctf_->compare(slot); });
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    if (ctf_) ctf_->finish();
    FileTask::finish(source, result);
  }

 private:
  static bool hasFrame(const FileReader& reader, const std::string& name) {
    return std::ranges::binary_search(reader.frames(), name, detail::naturallyBefore);
  }

  void openOriginal() {
    const std::string originalName = file().original.string();
    const FileReader& original = original_.emplace(file().original, io());
    if (original.kind() != FileKind::clusters) {
      throw Error(ErrorKind::badData, originalName + ": is a compressed file, but --against takes a cluster file");
    }
    checkHasAll(original.frames());
  }

  void checkHasAll(const std::vector<std::string>& names) {
    const auto source = input().source();
    if (job().frames || (source && selectsFrames(source->settings))) return;
    for (const std::string& name : names) {
      if (hasFrame(input(), name)) continue;
      throw Error(ErrorKind::badData,
                  placeOf(file().name(), name) + ": is missing, but " + file().original.string() + " has it");
    }
  }

  void compare(Slot& slot) const {
    slot.frame.download(slot.copies);
    slot.waitForCopies();
    const FrameHeader& header = slot.stored.header;
    try {
      const auto comparison = detail::compareWithOriginal(slot.original, detail::settingsOf(header), slot.frame.host());
      if (!comparison.equal()) throw Error(ErrorKind::badData, comparison.describe());
      if (header.settingsKnown && header.nInputClusters != slot.original.time.size()) {
        throw Error(ErrorKind::badData, "nInputClusters: is " + std::to_string(header.nInputClusters) +
                                            ", but the original has " + std::to_string(slot.original.time.size()));
      }
    } catch (const Error& error) {
      throw error.within("against " + file().original.string());
    }
  }

  std::optional<FileReader> original_;
  std::optional<CtfCheck> ctf_;
};

}  // namespace

std::unique_ptr<FileTask> verifyTask(const TaskSetup& setup) { return std::make_unique<VerifyTask>(setup); }

}  // namespace tpczip::app
