#include <algorithm>

#include "report/text.hpp"
#include "tasks/file_task.hpp"
#include "tasks/steps.hpp"
#include "tpczip/internal/natural_order.hpp"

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
    const bool hasOriginal = !file().original.empty();
    if (hasOriginal && !entryExists(file().input))
      throw Error(ErrorKind::badData, "is missing, but " + file().original.string() + " exists");
    const bool auditsImport = job().task == config::Task::importO2;
    openInput(Formats::ofTpczip, auditsImport ? std::nullopt : std::optional(FileKind::compressed));
    if (hasOriginal) openOriginal(auditsImport ? Formats::ofO2 : Formats::any);
    const auto audited = job().audit ? std::optional(job().compression) : std::nullopt;
    for (auto& check : createChecks(input(), original(), {io(), audited})) {
      checks_.push_back(check.get());
      addSink(std::move(check));
    }
    if (hasOriginal) checkKindOfOriginal();
  }

  /// Those of either file, so that one that is missing gets named.
  FrameNames chooseFrames() override {
    FrameNames all;
    std::ranges::set_union(input().info().frames, originalFrames(), std::back_inserter(all), detail::naturallyBefore);
    chosen_ = selected(all);
    return chosen_;
  }

  void accountForRest() override {
    FrameNames left;
    std::ranges::set_difference(originalFrames(), chosen_, std::back_inserter(left), detail::naturallyBefore);
    if (!left.empty()) {
      throw Error(ErrorKind::badData, file().original.string() + ": has " + counted(left.size(), "frame") +
                                          " that the job did not select: " + printable(joined(left)));
    }
    for (FrameCheck* check : checks_) check->accountForRoot();
  }

  MemoryNeed examineFrame(const std::string& name) override {
    const auto fail = [&](const std::string& cause) {
      throw Error(ErrorKind::badData, placeOf(file().name(), name) + ": " + cause);
    };
    if (!hasFrame(input().info().frames, name)) fail("is missing, but " + file().original.string() + " has it");
    if (original() != nullptr && !hasFrame(originalFrames(), name)) fail("is not in " + file().original.string());
    if (!readsCompressed()) return needToHold(examineClusters(name));
    const CompressedFrameInfo stored = examineCompressed(name);
    wereAllVerified_ = wereAllVerified_ && stored.verified;
    return needToDecompress(job(), stored);
  }

  void code(Slot& slot, Workspace& workspace) override {
    if (!readsCompressed()) return;
    decodeAsCheck(job(), slot, workspace);
    prepareForSinks(slot, slot.result.seconds.verify);
    slot.result.clusters.cappedValues = slot.host.info.header.nCappedValues;
  }

  void write(Slot& slot) override {
    for (FrameCheck* check : checks_) timed(slot.result.seconds.verify, [&] { check->write(slot.host); });
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    for (FrameCheck* check : checks_) result.notKept.merge(check->commit({source}).notKept);
    result.verified = true;
    result.verifiedWhenWritten = readsCompressed() && wereAllVerified_ && !chosen_.empty();
  }

 private:
  [[nodiscard]] const FrameNames& originalFrames() const {
    static const FrameNames none;
    return original() != nullptr ? original()->info().frames : none;
  }

  void checkKindOfOriginal() const {
    const SourceInfo& found = original()->info();
    const std::string name = file().original.string();
    if (found.isFromO2 && found.kind != input().info().kind)
      throw Error(ErrorKind::badData, "against " + name + ": it is another kind of file than the import gives");
    const bool auditsRepack = job().task == config::Task::repack;
    if (found.isFromO2 || auditsRepack == (found.kind == FileKind::compressed)) return;
    throw Error(ErrorKind::badData,
                name + (auditsRepack ? ": is a cluster file, but the original must be a compressed file"
                                     : ": is a compressed file, but the original must be a cluster file"));
  }

  std::vector<FrameCheck*> checks_;
  FrameNames chosen_;
  bool wereAllVerified_ = true;
};

}  // namespace

std::unique_ptr<FileTask> verifyTask(const TaskSetup& setup) { return std::make_unique<VerifyTask>(setup); }

}  // namespace tpczip::jobs
