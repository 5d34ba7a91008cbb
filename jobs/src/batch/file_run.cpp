#include "batch/file_run.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <utility>

#include "plan/skim_plan.hpp"
#include "plan/source_settings.hpp"
#include "report/frame_description.hpp"
#include "report/text.hpp"
#include "tasks/slot.hpp"
#include "tpczip/internal/frame_visit.hpp"
#include "tpczip/internal/thread_budget.hpp"
#include "tpczip/jobs/packing.hpp"

namespace tpczip::jobs {
namespace {

constexpr std::size_t kMostWarningsOfFile = 50;
/// What the worker and its rank together keep of each frame until its file ends: its metadata, and its result.
constexpr std::uint64_t kBytesKeptOfFrame = std::uint64_t{10} << 10;
constexpr std::size_t kFewestFramesToStartEarly = 16;
/// For each frame that is coded, at least so many are checked, so that a bad one is found soon.
constexpr std::uint64_t kLeastCheckedAhead = 4;
/// And one for so many of its clusters, which take several times as long as a check.
constexpr std::uint64_t kClustersForCheck = 40'000;

std::unique_ptr<FileTask> makeTask(const TaskSetup& setup) {
  if (setup.job.task == config::Task::skim) return skimTask(setup);
  // In the order of config::Task.
  constexpr std::array kMakers{compressTask, decompressTask, repackTask, verifyTask, inspectTask,
                               simulateTask, tuneTask,       importTask, exportTask};
  return setup.job.audit ? verifyTask(setup) : kMakers.at(static_cast<std::size_t>(setup.job.task))(setup);
}

template <class Frames>
std::vector<std::string> namesOfFrames(const Frames& frames) {
  std::vector<std::string> names(frames.size());
  std::ranges::transform(frames, names.begin(), &Frames::value_type::name);
  return names;
}

std::optional<config::Job> jobDecidedBy(const PlannedFile& file, const config::Job& job) {
  if (job.task == config::Task::estimate) return jobOfTrial(job, file);
  if (job.storage.encoding) return std::nullopt;
  config::Job settled = job;
  if (job.task != config::Task::skim) {
    settled.storage.encoding = encodingFor(job, file.input);
  } else if (skimsToArchive(job, file.input, file.output)) {
    settled.storage.encoding = config::Encoding::ans;
  } else {
    settled.format = config::Format::ctf;
  }
  return settled;
}

}  // namespace

FileRun::FileRun(const config::Job& job, PlannedFile file, const NodeShare& share, Dispatcher& dispatcher)
    : jobOfFile_(jobDecidedBy(file, job)),
      job_(jobOfFile_ ? *jobOfFile_ : job),
      dispatcher_(dispatcher),
      file_(std::move(file)),
      result_(resultFor(file_, share.rank)) {
  io_.threads = share.threads;
  io_.deflateLevel = static_cast<int>(job.storage.deflateLevel);
  io_.fillUnwritten = job.fillUnwritten;
  io_.notPerCluster = job.notPerCluster.value_or(std::vector<std::string>());
  // Only these outputs stand in for an HDF5 input. The audit names the losses itself.
  const bool standsIn = job_.task == config::Task::compress || job_.task == config::Task::repack;
  io_.dropUnplaced = job.dropUnplaced || job.audit || !standsIn;
  io_.warn = [this](const std::string& text) { warn(text); };
  io_.cancelled = [&dispatcher] { return dispatcher.isCancelled(); };
  if (job.task == config::Task::estimate) trial_.emplace(job);
}

template <class Action>
bool FileRun::attempt(Scope scope, const Action& action, const std::string& frame) {
  try {
    const detail::FrameVisit visit(frame);
    action();
    return true;
  } catch (const Cancelled&) {
    throw;
  } catch (...) {
    Error error = currentError();
    const auto names = [&](const config::Path& path) {
      return !path.empty() && printable(error.what()).starts_with(printable(path.native()) + ": ");
    };
    if (!names(file_.input) && !names(file_.output) && !names(file_.original)) error = error.within(file_.name());
    const bool goesOn = isCheck() || (config::salvages(job_) && !firstTask_);
    if (scope == Scope::file || !goesOn) {
      fail(error);
      return false;
    }
    frameErrors_.emplace_back(error.what());
    if (isCheck()) return false;
    if (!frame.empty()) result_.missingFrames.push_back(frame);
    // The join meets the same fault again.
    if (file_.step != Step::part)
      warn(std::string(error.what()) + (frame.empty() ? "; this is left out" : "; this frame is left out"));
  }
  return false;
}

void FileRun::fail(const Error& error) {
  if (hasFailed()) return;
  result_.status = FileStatus::failed;
  if (isCheck()) result_.errors = frameErrors_;
  if (std::ranges::count(result_.errors, error.what()) == 0) result_.errors.emplace_back(error.what());
  result_.errorKind = error.kind();
  result_.verified = result_.verifiedWhenWritten = false;
  if (result_.bytes == 0 || job_.audit) result_.frames.clear();
}

void FileRun::warn(const std::string& text) {
  if (trial_ && text.starts_with(file_.output.string() + ": ")) return;  // That it lacks frames is no news.
  std::vector<std::string>& warnings = result_.warnings;
  if (warnings.size() > kMostWarningsOfFile || std::ranges::find(warnings, text) != warnings.end()) return;
  warnings.push_back(warnings.size() < kMostWarningsOfFile ? text : file_.name() + ": further warnings are left out");
  if (!holdsWarnings_) dispatcher_.warn(warnings.back());
}

bool FileRun::recordsSource() const {
  return config::writesFiles(job_) && job_.task != config::Task::exportO2 && !trial_;
}

Replace FileRun::replacement() const {
  if (job_.overwrite == config::Overwrite::yes || existing_ == Existing::stale) return Replace::always;
  // Without a source record, only its contents tell whether an output is stale.
  return job_.overwrite == config::Overwrite::stale && !recordsSource() ? Replace::ifDifferent : Replace::never;
}

PlannedFrame FileRun::examine(const std::string& name) {
  MemoryNeed need = task_->examine(name);
  need.total += result_.nFrames * kBytesKeptOfFrame + (trial_ ? Trial::memoryFor(file_) : 0);
  result_.memoryBytes = std::max(result_.memoryBytes, need.total);
  result_.overlapMemoryBytes = std::max(result_.overlapMemoryBytes, need.total + need.slot);
  checkFits(need, *limit_, placeOf(file_.name(), name));
  return {name, need};
}

void FileRun::dropDamageOutsideFrames() {
  if (!config::salvages(job_)) return;
  for (const Error& damage : task_->dropDamageOfRoot()) attempt(Scope::frame, [&] { throw Error(damage); });
}

bool FileRun::mayStartEarly(FrameSource& input) const {
  return mayBeCut() && file_.step == Step::file && existing_ != Existing::stale && job_.execution.overlap &&
         !job_.dryRun && !config::salvages(job_) && !file_.isSuspect &&
         input.info().frames.size() >= kFewestFramesToStartEarly && !input.mayHaveLinks(std::nullopt);
}

std::vector<std::string> FileRun::openTask(Start when) {
  if (recordsSource() || job_.audit) openRecord_ = OpenRecord(job_, file_.input);
  if (file_.step == Step::part) {
    if (openRecord_.soFar().stamp != file_.part.inputStamp) throw Error(ErrorKind::io, "changed while it was read");
    if (noteOfPart(file_.part.path)) return {};
    task_ = makeTask(setup());
    io_.madeFrom = file_.part.inputs;
    task_->openOutput(Replace::always);
    dropDamageOutsideFrames();
    return file_.part.frames;
  }
  if (job_.audit) checkOriginOfOutput(job_, file_, io_, result_);
  if (recordsSource() && job_.overwrite != config::Overwrite::yes) existing_ = examineOutput(setup(), result_);
  if (existing_ == Existing::done) return {};
  if (trial_) file_.output = trial_->start(file_);
  task_ = makeTask(setup());
  FrameSource* const input = task_->source();
  isEarly_ = when == Start::early && input != nullptr && mayStartEarly(*input);
  if (config::writesFiles(job_) && input != nullptr && !isEarly_) io_.madeFrom = input->linkedFiles();
  if (recordsSource()) openRecord_.addLinks(io_.madeFrom);
  if (!file_.input.empty()) io_.madeFrom.push_back(file_.input);
  task_->openOutput(replacement(), trial_ ? trial_->takerOfRest() : nullptr);
  std::vector<std::string> names = task_->frames();
  dropDamageOutsideFrames();
  if (input != nullptr) input->checkRoot();
  if (job_.audit) attempt(Scope::frame, [&] { task_->accountForRest(); });
  return names;
}

void FileRun::cut(const std::vector<PlannedFrame>& frames) {
  std::vector<CountedFrame> counted;
  counted.reserve(frames.size());
  for (const PlannedFrame& frame : frames) counted.push_back({frame.name, frame.need.clusters});
  std::vector<Part> parts = cutIntoParts(job_, file_, openRecord_.soFar(), counted);
  if (file_.step == Step::join) {
    parts_ = PartReader(parts);
  } else {
    removeOtherParts(file_.output, parts);
    for (Part& part : parts) part.inputs = io_.madeFrom;
    result_.parts = std::move(parts);
  }
}

void FileRun::settleParts() {
  if (isWorking() && mayBeCut() && file_.step != Step::part) attempt(Scope::file, [&] { cut(frames_); });
  if (mustStartOver()) return;
  isEarly_ = false;
  // The warnings of a file that is cut come again in its parts and its join, which prints each once.
  holdsWarnings_ = file_.step == Step::part || !result_.parts.empty();
  if (!holdsWarnings_) {
    for (const std::string& warning : result_.warnings) dispatcher_.warn(warning);
  }
}

void FileRun::examineAhead() {
  attempt(Scope::file, [&] {
    FrameSource& input = *task_->source();
    // The reasons are never shown: the file starts over.
    if (names_.size() != input.info().frames.size()) throw Error(ErrorKind::badArgument, "is not taken whole");
    const std::uint64_t clusters = frames_.empty() ? 0 : frames_[nStarted_ - 1].need.clusters;
    std::uint64_t count = frames_.empty() ? 1 : std::max(kLeastCheckedAhead, clusters / kClustersForCheck);
    for (; count != 0 && frames_.size() < names_.size(); --count) {
      frames_.push_back(examine(names_[frames_.size()]));
      // The output's readers and its source record would depend on them.
      if (input.mayHaveLinks(frames_.back().name)) throw Error(ErrorKind::badData, "has links");
    }
    if (frames_.front().need.clusters * names_.size() > job_.execution.partClusters)
      throw Error(ErrorKind::limit, "will probably be cut into parts");
    if (frames_.size() == names_.size()) input.refuseLosses();
  });
  if (isWorking() && frames_.size() == names_.size()) settleParts();
}

void FileRun::open(const MemoryLimit& limit, const TrialRunner& runTrial, Start when) {
  limit_ = &limit;
  attempt(Scope::file, [&] { names_ = openTask(when); });
  result_.nFrames = names_.size();
  if (isEarly_) {
    if (isWorking()) examineAhead();
  } else {
    for (const std::string& name : names_) {
      if (isWorking()) attempt(Scope::frame, [&] { frames_.push_back(examine(name)); }, name);
    }
  }
  FrameSource* const input = isWorking() ? task_->source() : nullptr;
  if (input != nullptr) {
    attempt(Scope::file, [&] {
      input->refuseLosses();
      input->expect(isEarly_ ? names_ : namesOfFrames(frames_));
    });
  }
  if (isWorking() && existing_ == Existing::stale)
    attempt(Scope::file, [&] { checkNothingIsLost(job_, file_, namesOfFrames(frames_), false); });
  if (isWorking() && job_.dryRun) result_.status = FileStatus::planned;
  if (isWorking() && input != nullptr && file_.step == Step::file && !names_.empty())
    attempt(Scope::file, [&] { result_.o2Variant = chooseO2Variant(job_, *input, limit.bytes, runTrial); });
  if (!isEarly_) settleParts();
  if (isWorking()) attempt(Scope::file, [&] { task_->begin(); });
  if (trial_) trial_->noteOpened();
  if (isWorking() && recordsSource() && file_.step != Step::part) startHashing();
}

std::optional<PlannedFrame> FileRun::nextFrame() {
  if (isEarly_ && isWorking() && nStarted_ != 0) examineAhead();
  if (!isWorking() || nStarted_ == frames_.size()) return std::nullopt;
  return frames_[nStarted_++];
}

// That thread mostly waits for the disk, and brings the input into the page cache ahead of its frames.
void FileRun::startHashing() {
  // A suspect's crash on that thread would be laid to a frame.
  const bool overlaps = job_.execution.overlap && !file_.isSuspect;
  IoOptions io;
  io.cancelled = io_.cancelled;
  if (overlaps) io.cancelled = [this] { return isDropped_.load(); };
  hashed_ = std::async(overlaps ? std::launch::async | std::launch::deferred : std::launch::deferred,
                       [this, io] { return openRecord_.finish(io); });
}

void FileRun::awaitHashes() {
  constexpr std::chrono::milliseconds kPatience(50);
  const auto isPendingAfter = [&](auto time) { return hashed_.wait_for(time) == std::future_status::timeout; };
  if (isPendingAfter(std::chrono::seconds(0))) {
    const detail::Waiting waiting;
    while (isPendingAfter(kPatience)) {
      if (dispatcher_.isCancelled()) throw Cancelled();
    }
  }
  source_ = hashed_.get();
}

void FileRun::read(const std::string& name, Slot& slot) {
  slot.result = {};
  slot.result.name = slot.host.name = name;
  slot.host.info = {};
  slot.host.decodedFrom.reset();
  slot.result.rank = result_.rank;
  // A frame whose part is missing or damaged is simply coded again.
  slot.part = parts_.partWith(name);
  if (slot.part != nullptr) return;
  try {
    task_->read(slot);
    if (config::salvages(task_->job())) task_->checkCarried(name);
  } catch (const Cancelled&) {
    throw;
  } catch (...) {
    slot.finishReading = [fault = std::current_exception()] { std::rethrow_exception(fault); };
  }
}

void FileRun::code(Slot& slot, Workspace& workspace) {
  if (slot.part) return;
  if (slot.finishReading) std::exchange(slot.finishReading, nullptr)();
  workspace.takeSeconds();  // Those of a frame that failed.
  try {
    slot.waitForCopies();
    if (slot.host.info.lacksDigest)
      setO2Variant(result_.o2Variant, config::variantNamedBy(job_.o2Variant).has_value(), *task_->source(), slot);
    task_->code(slot, workspace);
    if (slot.packsWithKernels) task_->pack(slot);
  } catch (...) {
    slot.waitForCopies();  // The workspace's next frame runs on another instance.
    throw currentError().within(placeOf(task_->file().name(), slot.result.name));
  }
  slot.result.seconds.kernels = workspace.takeSeconds();
}

void FileRun::takeFromPart(Slot& slot, OpenPart& part) {
  for (const std::string& warning : part.result.warnings) warn(warning);
  slot.result = *std::ranges::find(part.result.frames, slot.result.name, &FrameResult::name);
  timed(slot.result.seconds.write, [&] { task_->copyFromPart(*part.source, slot.result.name, part.result.verified); });
}

void FileRun::write(Slot& slot, std::future<void>& coded) {
  const bool isCoded = attempt(Scope::frame, [&] { coded.get(); }, slot.result.name);
  const std::shared_ptr<OpenPart> part = std::exchange(slot.part, nullptr);
  slot.waitForCopies();
  if (!isCoded || hasFailed()) return;
  if (!attempt(isCheck() ? Scope::frame : Scope::file, [&] { part ? takeFromPart(slot, *part) : task_->write(slot); }))
    return;
  if (firstTask_) {
    if (nWrittenBySequel_ < result_.frames.size()) result_.frames[nWrittenBySequel_++].seconds += slot.result.seconds;
    return;
  }
  for (const std::string& warning : warningsAbout(slot.result))
    warn(placeOf(file_.name(), slot.result.name) + ": " + warning);
  if (trial_) trial_->noteWritten(slot.result.name);
  result_.frames.push_back(std::move(slot.result));
}

void FileRun::settleSource() {
  if (hashed_.valid()) awaitHashes();
  if (recordsSource() || job_.audit) openRecord_.checkUnchanged();
  if (!frameErrors_.empty()) source_.settings = markSalvaged(source_.settings);
}

void FileRun::checkLostFrames() const {
  if (!frameErrors_.empty() && (isCheck() || result_.frames.empty()))
    throw Error(ErrorKind::badData, frameErrors_.front());
}

void FileRun::openSequel() {
  if (!isWorking()) return;
  attempt(Scope::file, [&] {
    settleSource();
    checkLostFrames();
    task_->finish(source_, result_);
    result_.bytes = job_.audit ? result_.bytes : 0;
    std::unique_ptr<FileTask> sequel = task_->makeSequel();
    firstTask_ = std::exchange(task_, std::move(sequel));
    task_->openOutput(replacement());
    names_ = task_->frames();
    frames_.clear();
    nStarted_ = 0;
    for (const std::string& name : names_) frames_.push_back(examine(name));
    task_->source()->expect(names_);
    task_->source()->checkRoot();
    result_.o2Variant = task_->source()->info().o2Variant.value_or(result_.o2Variant);
    task_->begin();
  });
}

void FileRun::commit() {
  settleSource();
  if (file_.step == Step::part) {
    result_.verified = task_->hasVerifiedAll();
    return task_->finishPart(pack(result_));
  }
  if (trial_) {
    task_->finish(trial_->record(), result_);
    result_.bytes = 0;
    result_.findings = trial_->finish(file_);
    return;
  }
  const bool lostSome = !frameErrors_.empty();
  checkLostFrames();
  if (existing_ == Existing::stale) {
    // The same salvage as before loses nothing more.
    const bool readsNewSalvage =
        task_->readsSalvage() && openSource(file_.output)->info().record.value_or(SourceRecord{}).hash != source_.hash;
    checkNothingIsLost(job_, file_, namesOfFrames(result_.frames), lostSome || readsNewSalvage);
  }
  const Stopwatch watch;
  task_->finish(source_, result_);
  if (!result_.frames.empty() && result_.status != FileStatus::skipped)
    result_.frames.back().seconds.write += watch.seconds();
  if (config::writesFiles(job_)) result_.verifiedWhenWritten = result_.verified;
  // Another run has taken the name meanwhile. Its file is as good if it has the same source.
  if (result_.status == FileStatus::skipped && recordsSource() && examineOutput(setup(), result_) != Existing::done) {
    throw Error(ErrorKind::io, file_.output.string() + ": another program made this file meanwhile");
  }
  if (lostSome) {
    throw Error(ErrorKind::badData, frameErrors_.front() + "; salvaged " + withCommas(result_.frames.size()) + " of " +
                                        counted(result_.nFrames, "frame") + " into " + file_.output.string());
  }
}

FileResult FileRun::close() {
  if (isWorking()) attempt(Scope::file, [&] { commit(); });
  task_.reset();
  firstTask_.reset();
  parts_ = {};
  return std::move(result_);
}

double FileRun::shareDone() const { return ratioOf(result_.frames.size(), result_.nFrames); }

}  // namespace tpczip::jobs
