#include "tasks/file_task.hpp"

#include "config/choices.hpp"
#include "plan/frame_selection.hpp"
#include "report/text.hpp"
#include "tasks/steps.hpp"

namespace tpczip::app {

std::vector<std::string> FileTask::frames() {
  const std::vector<std::string>& all = ctf_ ? ctf_->frames() : input().frames();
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

void FileTask::begin() {
  if (outputKind_) output_ = std::make_unique<FileWriter>(file_.output, *outputKind_, io_, input_.get());
}

void FileTask::finish(const SourceRecord& source, FileResult& result) {
  result.verified = allVerified_.value_or(false);
  if (!output_) return;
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
  if (!detail::ctf::isRootFile(file_.input)) return openInput(kind);
  openCtf();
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

}  // namespace tpczip::app
