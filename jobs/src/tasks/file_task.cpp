#include "tasks/file_task.hpp"

#include <algorithm>

#include "config/choices.hpp"
#include "ctf/archive.hpp"
#include "part_file.hpp"
#include "plan/frame_selection.hpp"
#include "plan/source_settings.hpp"
#include "plan/write_gate.hpp"
#include "report/text.hpp"
#include "tasks/steps.hpp"
#include "writer_state.hpp"

namespace tpczip::jobs {
namespace {

bool mayHaveO2Model(const FileReader& input) {
  try {
    return input.kind() == FileKind::compressed && std::ranges::any_of(input.frames(), [&](const std::string& frame) {
             return input.compressedInfo(frame).header.hasO2Model();
           });
  } catch (const Error&) {
    return true;  // A damaged frame fails in its own turn.
  }
}

}  // namespace

std::vector<std::string> FileTask::frames() { return selected(ctf_ ? ctf_->frames() : input().frames()); }

std::vector<std::string> FileTask::selected(const std::vector<std::string>& all) const {
  if (!job_.frames || all.empty()) return all;
  const FrameSelection selection = selectFrames(all, *job_.frames);
  for (const std::string& choice : selection.unmatched) {
    const std::string message = file_.name() + ": frames: no frame matches \"" + choice + "\"; the file has " +
                                all.front() + (all.size() > 1 ? " to " + all.back() : "");
    if (selection.names.empty()) throw Error(ErrorKind::badData, message);
    io_.warn(message);
  }
  return selection.names;
}

bool FileTask::readsSalvage() const { return input_ && isSalvaged(input_->source().value_or(SourceRecord{}).settings); }

void FileTask::replaceOutput() {
  replaces_ = true;
  if (outputKind_)
    checkMayReplace(file_.output, *outputKind_ == FileKind::clusters ? FileFormat::clusters : FileFormat::compressed);
}

void FileTask::checkOutsideFrames() {
  if (input_) input_->state().checkCarriedByRoot();
}

void FileTask::dropDamageOutsideFrames() {
  if (!input_) return;
  detail::ReaderState& state = input_->state();
  try {
    state.checkCarriedByRoot();
    state.inventory(std::nullopt);
  } catch (const Error&) {
    state.root.carried = {};
    throw;
  }
}

void FileTask::dropDamageOfCtfFile() {
  if (!input_ || outputKind_ != FileKind::compressed) return;
  detail::ReaderState& state = input_->state();
  const detail::ctf::Archive archive(state);
  state.dropsCtfRecipes = state.dropsCtfRest = true;
  std::ignore = archive.dictionary();
  state.dropsCtfRecipes = false;
  if (archive.original()) archive.forEachStretch([](std::uint64_t, std::span<const std::uint8_t>) {});
  state.dropsCtfRest = false;
}

void FileTask::checkCarried(const std::string& frame) {
  if (!input_ || !outputKind_) return;
  input_->state().inventory(frame);
  input_->state().checkOwnColumns(frame);
  if (outputKind_ == FileKind::compressed) std::ignore = detail::ctf::Archive(*input_).recipe(frame);
}

void FileTask::noteLosses(const std::string& frame) {
  if (!input_ || io_.dropUnplaced) return;
  detail::ReaderState& state = input_->state();
  state.withAnyFrame(frame, [&](auto& stored) { stored.noteLosses("frame " + frame, state.context); });
}

void FileTask::refuseLosses() {
  if (input_) input_->state().context.settleLosses(true);
}

O2Frames FileTask::o2Frames() {
  if (!ctf_) return {};
  return {ctf_->frames().size(), [this](std::uint64_t entry) { return ctf_->describe(entry); },
          [this](std::uint64_t entry, Slot& slot) { ctf_->readOnTrial(entry, slot); }};
}

void FileTask::begin() {
  if (!outputKind_) return;
  const bool isPart = file_.step == Step::part;
  output_ = std::make_unique<FileWriter>(isPart ? file_.part.path : file_.output, *outputKind_, io_, input_.get());
  output_->state().isPart = isPart;
}

void FileTask::writeCtfLabels(const std::string& frame, const detail::ctf::CtfFrame& entry) {
  if (file_.step != Step::part) writeLabels(output(), frame, entry.entry.labels, entry.triggers);
}

void FileTask::copyFromPart(const FileReader& part, const std::string& frame, bool verified) {
  detail::copyFrame(part, frame, output());
  if (ctf_) writeCtfLabels(frame, ctf_->labelsOf(frame));
  noteVerified(verified);
}

void FileTask::finishPart(const std::string& note) { detail::commitPart(output(), note); }

void FileTask::finish(const SourceRecord& source, FileResult& result) {
  result.verified = hasVerifiedAll();
  if (!output_) return;
  output_->state().missingFrames = result.missingFrames;
  const std::optional<std::uint64_t> bytes = output_->commit(source, ifExists());
  result.bytes = bytes.value_or(0);
  if (!bytes) result.status = FileStatus::skipped;
}

void FileTask::openInput(std::optional<FileKind> kind) {
  if (detail::ctf::isRootFile(file_.input)) {
    throw Error(ErrorKind::badData,
                file_.name() + ": is a ROOT file, but " + config::nameOf(job_.task) + " takes HDF5 files; see import");
  }
  input_ = std::make_unique<FileReader>(file_.input, io_);
  if (!kind || input_->kind() == *kind) return;
  const bool wantsClusters = *kind == FileKind::clusters;
  throw Error(ErrorKind::badData,
              file_.name() + ": is a " + (wantsClusters ? "compressed" : "cluster") + " file, but " +
                  config::nameOf(job_.task) + " takes " +
                  (wantsClusters ? "cluster files; see decompress and repack" : "compressed files"));
}

void FileTask::openInputOrCtf(std::optional<FileKind> kind) {
  if (detail::ctf::isRootFile(file_.input)) return openCtf();
  openInput(kind);
  expectedVariant_ = config::variantNamedBy(job_.o2Variant);
  if (expectedVariant_ && !mayHaveO2Model(*input_))
    io_.warn(file_.name() + ": o2.variant: has no effect on a file without O2's track model");
  if (job_.dictionary) io_.warn(file_.name() + ": o2.dictionary: has no effect on an HDF5 file");
}

void FileTask::readCompressed(Slot& slot) {
  if (ctf_) return ctf_->read(slot);
  readStoredFrame(input(), slot);
}

void FileTask::checkExpected(const std::string& name, float solenoidBz, std::int32_t maxTimeBin) const {
  try {
    checkExpectations(job_.expect, solenoidBz, maxTimeBin);
  } catch (const Error& error) {
    throw error.within(placeOf(file_.name(), name));
  }
}

CompressedFrameInfo FileTask::examineCompressed(const std::string& name) {
  if (ctf_) return ctf_->examine(name);
  const CompressedFrameInfo info = input().compressedInfo(name);
  checkExpected(name, info.header.solenoidBz, info.header.maxTimeBin);
  if (expectedVariant_ && info.header.hasO2Model() && info.header.trackModel != trackModelOf(*expectedVariant_)) {
    throw Error(ErrorKind::badData, placeOf(file_.name(), name) + ": is stored with the variant " +
                                        config::nameOf(static_cast<O2Variant>(info.header.trackModel - kTrackModelO2)) +
                                        ", but o2.variant is " + config::nameOf(*expectedVariant_) +
                                        "; leave that out, or import the frame again with it");
  }
  return info;
}

ClusterFrameInfo FileTask::examineClusters(const std::string& name) {
  const ClusterFrameInfo info = input().clusterInfo(name);
  checkExpected(name, info.solenoidBz, info.maxTimeBin);
  return info;
}

std::string placeOf(const std::string& file, const std::string& frame) { return file + ": frame " + frame; }

void checkExpectations(const config::Expectations& expect, float solenoidBz, std::int32_t maxTimeBin) {
  if (expect.solenoidBz && *expect.solenoidBz != solenoidBz) {
    throw Error(ErrorKind::badData, "solenoidBz: is " + shortestText(solenoidBz) + ", but expect.solenoid_bz is " +
                                        shortestText(*expect.solenoidBz));
  }
  if (expect.maxTimeBin && *expect.maxTimeBin != maxTimeBin) {
    throw Error(ErrorKind::badData, "maxTimeBin: is " + std::to_string(maxTimeBin) + ", but expect.max_time_bin is " +
                                        std::to_string(*expect.maxTimeBin));
  }
}

}  // namespace tpczip::jobs
