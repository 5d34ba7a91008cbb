#include "batch/file_run.hpp"

#include <algorithm>
#include <array>

#include "batch/existing_output.hpp"
#include "batch/linked_inputs.hpp"
#include "exit_status.hpp"
#include "plan/source_settings.hpp"
#include "report/console.hpp"
#include "report/text.hpp"

namespace tpczip::app {
namespace {

constexpr std::size_t kMostWarningsOfFile = 50;

std::unique_ptr<FileTask> makeTask(const TaskSetup& setup) {
  // In the order of config::Task.
  constexpr std::array kMakers{compressTask, decompressTask, repackTask, verifyTask, inspectTask,
                               simulateTask, tuneTask,       importTask, exportTask};
  return kMakers.at(static_cast<std::size_t>(setup.job.task))(setup);
}

}  // namespace

FileRun::FileRun(const config::Job& job, PlannedFile file, unsigned threads) : job_(job), file_(std::move(file)) {
  io_.threads = threads;
  io_.deflateLevel = static_cast<int>(job.storage.deflateLevel);
  io_.warn = [this](const std::string& text) { warn(text); };
  result_.index = file_.index;
}

template <class Action>
bool FileRun::attempt(Scope scope, const Action& action) {
  try {
    action();
    return true;
  } catch (...) {
    Error error = currentError();
    const auto names = [&](const config::Path& path) {
      return !path.empty() && printable(error.what()).starts_with(printable(path.native()) + ": ");
    };
    if (!names(file_.input) && !names(file_.output) && !names(file_.original)) error = error.within(file_.name());
    if (scope == Scope::frame && job_.salvage && job_.task == config::Task::decompress) {
      lostFrameErrors_.emplace_back(error.what());
      warn(std::string(error.what()) + "; this frame is left out");
    } else {
      fail(error);
    }
  }
  return false;
}

void FileRun::fail(const Error& error) {
  if (hasFailed()) return;
  result_.status = FileStatus::failed;
  result_.error = error.what();
  result_.exitStatus = exitStatusOf(error);
  result_.verified = false;
  if (result_.bytes == 0) result_.frames.clear();
}

void FileRun::warn(const std::string& text) {
  std::vector<std::string>& warnings = result_.warnings;
  if (warnings.size() > kMostWarningsOfFile || std::ranges::find(warnings, text) != warnings.end()) return;
  warnings.push_back(warnings.size() < kMostWarningsOfFile ? text : file_.name() + ": further warnings are left out");
  console::warning(warnings.back());
}

bool FileRun::recordsSource() const { return config::writesFiles(job_.task) && job_.task != config::Task::exportO2; }

PlannedFrame FileRun::examine(const std::string& name, const MemoryLimit& limit) {
  const MemoryNeed need = task_->examine(name);
  result_.memoryBytes = std::max(result_.memoryBytes, need.total);
  result_.overlapMemoryBytes = std::max(result_.overlapMemoryBytes, need.total + need.slot);
  if (need.total <= limit.bytes) return {name, need};
  throw Error(ErrorKind::limit, placeOf(file_.name(), name) + ": needs " + bytesText(need.total) +
                                    " of memory, over the limit of " + bytesText(limit.bytes) + " (" + limit.origin +
                                    ")");
}

std::vector<PlannedFrame> FileRun::open(const MemoryLimit& limit) {
  std::vector<std::string> names;
  attempt(Scope::file, [&] {
    if (!file_.input.empty()) source_ = statSource(file_.input);
    source_.settings = sourceSettings(job_);
    if (recordsSource() && !job_.overwrite && skipIfDone(setup(), source_, result_)) return;
    task_ = makeTask(setup());
    if (!file_.output.empty()) source_.links = recordLinkedInputs(file_, task_->linkedInputs());
    names = task_->frames();
  });
  result_.nFrames = names.size();
  std::vector<PlannedFrame> frames;
  for (const std::string& name : names) {
    if (isWorking()) attempt(Scope::frame, [&] { frames.push_back(examine(name, limit)); });
  }
  if (isWorking() && job_.dryRun) result_.status = FileStatus::planned;
  if (isWorking()) attempt(Scope::file, [&] { task_->begin(); });
  if (!isWorking()) frames.clear();
  return frames;
}

bool FileRun::read(const std::string& name, Slot& slot) {
  slot.result = {};
  slot.result.name = name;
  return attempt(Scope::frame, [&] { task_->read(slot); });
}

void FileRun::code(Slot& slot, Workspace& workspace) {
  workspace.takeSeconds();  // Those of a frame that failed.
  try {
    slot.waitForCopies();
    task_->code(slot, workspace);
  } catch (...) {
    throw currentError().within(placeOf(file_.name(), slot.result.name));
  }
  slot.result.seconds.kernels = workspace.takeSeconds();
}

void FileRun::write(Slot& slot, std::future<void>& coded) {
  const bool isCoded = attempt(Scope::frame, [&] { coded.get(); });
  slot.waitForCopies();
  if (!isCoded || hasFailed()) return;
  if (!attempt(Scope::file, [&] { task_->write(slot); })) return;
  if (const ClusterCounts& clusters = slot.result.clusters; clusters.lost != 0 || clusters.clamped != 0) {
    warn(placeOf(file_.name(), slot.result.name) + ": as in O2's decoder, " + counted(clusters.lost, "cluster") +
         " lost at a failed step of the track model, and " + withCommas(clusters.clamped) +
         " clamped into the row or the frame; a wrong field or --o2-variant can cause this");
  }
  result_.frames.push_back(std::move(slot.result));
}

void FileRun::hashInput() {
  if (!isWorking() || !recordsSource() || file_.input.empty()) return;
  attempt(Scope::file, [&] {
    source_.hash = hashFile(file_.input, io_);
    const SourceRecord now = statSource(file_.input);
    if (now.size != source_.size || now.time != source_.time || !linkedInputsAreUnchanged(source_.links)) {
      throw Error(ErrorKind::io, "changed while it was read");
    }
  });
}

void FileRun::commit() {
  const bool lostFrames = !lostFrameErrors_.empty();
  if (lostFrames && result_.frames.empty()) throw Error(ErrorKind::badData, lostFrameErrors_.front());
  if (lostFrames) source_.settings = markSalvaged(source_.settings);

  const Stopwatch watch;
  task_->finish(source_, result_);
  if (!result_.frames.empty()) result_.frames.back().seconds.write += watch.seconds();

  // Another run has taken the name meanwhile. Its file is as good if it has the same source.
  if (result_.status == FileStatus::skipped && recordsSource() && !skipIfDone(setup(), source_, result_)) {
    throw Error(ErrorKind::io, file_.output.string() + ": another program made and removed this file meanwhile");
  }
  if (result_.status == FileStatus::skipped) result_.frames.clear();
  if (lostFrames) {
    throw Error(ErrorKind::badData, lostFrameErrors_.front() + "; salvaged " +
                                        withCommas(result_.nFrames - lostFrameErrors_.size()) + " of " +
                                        counted(result_.nFrames, "frame") + " into " + file_.output.string());
  }
}

FileResult FileRun::close() {
  if (isWorking()) attempt(Scope::file, [&] { commit(); });
  task_.reset();
  return std::move(result_);
}

double FileRun::shareDone() const {
  return ratioOf(static_cast<double>(result_.frames.size()), static_cast<double>(result_.nFrames));
}

}  // namespace tpczip::app
