#include "ctf/archive.hpp"
#include "report/text.hpp"
#include "tasks/steps.hpp"

namespace tpczip::jobs {
namespace {

class ImportCtfTask : public FileTask {
 public:
  explicit ImportCtfTask(const TaskSetup& setup) : FileTask(setup) {
    openCtf();
    willWrite(FileKind::compressed);
  }

  MemoryNeed examine(const std::string& name) override {
    const CompressedFrameInfo info = examineCompressed(name);
    const MemoryNeed need = needToDecompress(job(), info);
    return {need.total + detail::ctf::kRestMemoryBytes, need.slot + info.scratchBytes, need.clusters};
  }

  void read(Slot& slot) override { readCompressed(slot); }

  /// The payloads are made again from the columns as they will be read back, so the proof covers the encoding too.
  void code(Slot& slot, Workspace& workspace) override {
    packO2Columns(job(), slot, workspace);
    slot.columns.download(slot.exec);
    slot.waitForCopies();
    timed(slot.result.seconds.verify,
          [&] { slot.recipe = provenRecipe(slot.ctf, slot.columns.host(), ctfInput()->counts(), io().threads); });
  }

  void write(Slot& slot) override {
    writeCompressed(output(), job(), true, slot);
    timed(slot.result.seconds.write, [&] {
      writeCtfLabels(slot.result.name, slot.ctf);
      detail::ctf::writeRecipe(output(), slot.result.name, slot.recipe.words);
    });
    if (slot.recipe.keptPayloads != 0) {
      io().warn(placeOf(file().name(), slot.result.name) + ": " + counted(slot.recipe.keptPayloads, "payload") +
                " would not come back from the columns, and so the archive keeps a copy");
    }
    noteVerified(true);
    ++written_;
  }

  void copyFromPart(const FileReader& part, const std::string& frame, bool verified) override {
    FileTask::copyFromPart(part, frame, verified);
    detail::ctf::writeRecipe(output(), frame, detail::ctf::Archive(part).recipe(frame).value_or(detail::ctf::Words{}));
    ++written_;
  }

  void finish(const SourceRecord& source, FileResult& result) override {
    CtfInput& input = *ctfInput();
    if (input.usesDictionary()) writeDictionary(output(), input.counts());
    if (written_ == input.frames().size()) {
      writeRest(output(), input.file(), source.hash);
    } else {
      io().warn(file().output.string() + ": has " + withCommas(written_) + " of the " +
                counted(input.frames().size(), "frame") + " of " + file().name() +
                ", so that file cannot be restored from it");
    }
    FileTask::finish(source, result);
  }

 private:
  std::size_t written_ = 0;
};

}  // namespace

std::unique_ptr<FileTask> importCtfTask(const TaskSetup& setup) { return std::make_unique<ImportCtfTask>(setup); }

}  // namespace tpczip::jobs
