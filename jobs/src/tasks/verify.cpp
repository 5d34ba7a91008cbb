#include <algorithm>

#include "tpczip/internal/natural_order.hpp"
#include "plan/inputs.hpp"
#include "report/text.hpp"
#include "tasks/ctf_check.hpp"
#include "tasks/originals.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/memory_needs.hpp"

namespace tpczip::jobs {
namespace {

using FrameNames = std::vector<std::string>;

bool hasFrame(const FrameNames& names, const std::string& name) {
  return std::ranges::binary_search(names, name, detail::naturallyBefore);
}

/// A task's input is what it checks, so in an audit that is the job's output, and the job's input is its original.
struct CheckedFile {
  explicit CheckedFile(const TaskSetup& setup) : checked(setup.file) {
    if (!setup.job.audit) return;
    checked.original = std::exchange(checked.input, checked.output);
    checked.output.clear();
  }

  PlannedFile checked;
};

class VerifyTask : private CheckedFile, public FileTask {
 public:
  explicit VerifyTask(const TaskSetup& given) : CheckedFile(given), FileTask({given.job, checked, given.io}) {
    const TaskSetup setup{job(), file(), io()};
    const bool hasOriginal = !file().original.empty();
    if (hasOriginal && !entryExists(file().input))
      throw Error(ErrorKind::badData, "is missing, but " + file().original.string() + " exists");
    const bool isCtfOriginal = detail::ctf::isRootFile(file().original);
    openInput(job().task == config::Task::importO2 && !isCtfOriginal ? std::nullopt
                                                                     : std::optional(FileKind::compressed));
    noteVerified(true);
    if (CtfCheck::applies(setup, input())) ctf_.emplace(setup, input());
    if (const FrameNames* const entries = ctf_ ? ctf_->originalFrames() : nullptr) {
      originalFrames_ = *entries;
    } else if (hasOriginal) {
      original_ = openOriginal(setup, input());
      originalFrames_ = original_->frames();
    }
  }

  /// Those of either file, so that one that is missing gets named.
  FrameNames frames() override {
    FrameNames all;
    std::ranges::set_union(input().frames(), originalFrames_, std::back_inserter(all), detail::naturallyBefore);
    chosen_ = selected(all);
    return chosen_;
  }

  void accountForRest() override {
    FrameNames left;
    std::ranges::set_difference(originalFrames_, chosen_, std::back_inserter(left), detail::naturallyBefore);
    std::string names;
    for (const std::string& name : left) names += (names.empty() ? "" : ", ") + name;
    if (!left.empty()) {
      throw Error(ErrorKind::badData, file().original.string() + ": has " + counted(left.size(), "frame") +
                                          " that the job did not select: " + printable(names));
    }
    if (original_) original_->accountForRest();
  }

  MemoryNeed examine(const std::string& name) override {
    const auto fail = [&](const std::string& cause) {
      throw Error(ErrorKind::badData, placeOf(file().name(), name) + ": " + cause);
    };
    if (!hasFrame(input().frames(), name)) fail("is missing, but " + file().original.string() + " has it");
    if (original_ && !hasFrame(originalFrames_, name)) fail("is not in " + file().original.string());
    MemoryNeed need;
    if (isCompressed()) {
      const CompressedFrameInfo stored = examineCompressed(name);
      wereAllVerified_ = wereAllVerified_ && stored.verified;
      need = needToDecompress(job(), stored);
      const std::uint64_t payloads = detail::columnBytes(stored.header);
      if (ctf_) need = {need.total + payloads + detail::ctf::kRestMemoryBytes, need.slot + payloads};
    } else {
      const ClusterFrameInfo info = examineClusters(name);
      need = {detail::frameBytes(info.shape) + info.scratchBytes, detail::frameBytes(info.shape)};
    }
    const MemoryNeed more = original_ ? original_->examine(name) : MemoryNeed{};
    return {need.total + more.total, need.slot + more.slot};
  }

  void read(Slot& slot) override {
    isCompressed() ? readCompressed(slot) : readClusters(input(), slot);
    if (ctf_) ctf_->read(slot);
    if (original_) original_->read(slot);
  }

  void code(Slot& slot, Workspace& workspace) override {
    if (!isCompressed()) return;
    unpackColumns(slot, workspace);
    timed(slot.result.seconds.transform, [&] { decodeColumns(job(), false, slot, workspace); });
    if (ctf_) ctf_->code(slot);
    if (original_) timed(slot.result.seconds.verify, [&] { original_->code(slot); });
  }

  void write(Slot& slot) override {
    timed(slot.result.seconds.verify, [&] {
      if (ctf_) ctf_->compare(slot);
      if (original_) original_->write(slot);
    });
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    if (ctf_) ctf_->finish(chosen_.size() == originalFrames_.size());
    if (original_) original_->finish(result);
    FileTask::finish(source, result);
    result.verifiedWhenWritten = isCompressed() && wereAllVerified_ && !chosen_.empty();
  }

 private:
  bool isCompressed() { return input().kind() == FileKind::compressed; }

  std::unique_ptr<Original> original_;
  std::optional<CtfCheck> ctf_;
  FrameNames originalFrames_;
  FrameNames chosen_;
  bool wereAllVerified_ = true;
};

}  // namespace

std::unique_ptr<FileTask> verifyTask(const TaskSetup& setup) { return std::make_unique<VerifyTask>(setup); }

}  // namespace tpczip::jobs
