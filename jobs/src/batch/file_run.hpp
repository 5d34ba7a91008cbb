#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "batch/existing_output.hpp"
#include "batch/parts.hpp"
#include "batch/source_record.hpp"
#include "estimate/trial.hpp"
#include "tasks/file_task.hpp"
#include "tasks/variant_choice.hpp"
#include "tpczip/jobs/pipeline.hpp"

namespace tpczip::jobs {

struct PlannedFrame {
  std::string name;
  MemoryNeed need;
};

/// One file, or one step of a large file, from its plan to its result. Only `code` throws an Error: any other fault of
/// the file ends up in the result. Cancelled passes through.
class FileRun {
 public:
  FileRun(const config::Job& job, PlannedFile file, const NodeShare& share, Dispatcher& dispatcher);
  FileRun(const FileRun&) = delete;
  FileRun& operator=(const FileRun&) = delete;
  ~FileRun() { isDropped_ = true; }

  /// Checking all frames takes a noticeable part of the time if they are small, and only one thread can do it. So the
  /// first may be coded while the later ones are checked. If anything unusual turns up meanwhile, that attempt leaves
  /// no trace, and the file must start over. So the result is the same either way.
  enum class Start : std::uint8_t { early, afterChecks };

  /// Checks the frames, and starts the output. `limit` must outlive it.
  void open(const MemoryLimit& limit, const TrialRunner& runTrial, Start when);
  /// Nothing if there is no more to work on.
  std::optional<PlannedFrame> nextFrame();
  [[nodiscard]] bool mustStartOver() const { return isEarly_ && !isWorking(); }

  /// Whether the task is followed by a second one, whose frames `nextFrame` gives after `openSequel`.
  [[nodiscard]] bool hasSequel() const { return isWorking() && task_->hasSequel(); }
  /// Once all frames have been written.
  void openSequel();

  /// A fault waits in the slot, so that faults are met in the order of the frames.
  void read(const std::string& name, Slot& slot);
  /// On one of the kernels' threads.
  void code(Slot& slot, Workspace& workspace);
  /// `coded` is what became of `code`.
  void write(Slot& slot, std::future<void>& coded);

  FileResult close();

  [[nodiscard]] bool hasFailed() const { return result_.status == FileStatus::failed; }
  [[nodiscard]] std::size_t index() const { return file_.index; }
  [[nodiscard]] bool isSuspect() const { return file_.isSuspect; }
  [[nodiscard]] std::uint64_t nFrames() const { return result_.nFrames; }
  [[nodiscard]] double shareDone() const;

 private:
  /// What a fault costs: a frame's fault costs only that frame if the job salvages, and stops no check.
  enum class Scope : std::uint8_t { file, frame };

  template <class Action>
  bool attempt(Scope scope, const Action& action, const std::string& frame = {});
  void fail(const Error& error);
  void warn(const std::string& text);
  [[nodiscard]] TaskSetup setup() const { return {job_, file_, io_}; }
  [[nodiscard]] bool recordsSource() const;
  [[nodiscard]] bool mayBeCut() const { return recordsSource() && job_.task != config::Task::skim; }
  [[nodiscard]] Replace replacement() const;
  [[nodiscard]] bool isCheck() const { return job_.audit || job_.task == config::Task::verify; }
  [[nodiscard]] bool isWorking() const {
    return task_ != nullptr && result_.status == FileStatus::done && result_.parts.empty();
  }
  /// Gives the frames of this step, and none if there is nothing to do.
  std::vector<std::string> openTask(Start when);
  [[nodiscard]] bool mayStartEarly(FrameSource& input) const;
  void dropDamageOutsideFrames();
  PlannedFrame examine(const std::string& name);
  /// After an early start: checks the next few frames, and after the last does what `open` has left.
  void examineAhead();
  void settleParts();
  void startHashing();
  void awaitHashes();
  void cut(const std::vector<PlannedFrame>& frames);
  void takeFromPart(Slot& slot, OpenPart& part);
  /// Throws if a check has lost a frame, or a salvage all.
  void checkLostFrames() const;
  void settleSource();
  void commit();

  std::optional<config::Job> jobOfFile_;  ///< Only where the file decides a key: a job may list many inputs.
  const config::Job& job_;
  Dispatcher& dispatcher_;
  PlannedFile file_;
  IoOptions io_;
  OpenRecord openRecord_;
  SourceRecord source_;
  FileResult result_;
  Existing existing_ = Existing::absent;
  std::vector<std::string> frameErrors_;  ///< Those that did not end the file.
  PartReader parts_;
  bool holdsWarnings_ = true;
  const MemoryLimit* limit_ = nullptr;
  std::vector<std::string> names_;
  std::vector<PlannedFrame> frames_;  ///< Those that have passed their checks.
  std::size_t nStarted_ = 0;
  bool isEarly_ = false;                 ///< Some checks are still to come.
  std::optional<Trial> trial_;           ///< Only in an estimate, where `job_` is that of the task which is tried.
  std::unique_ptr<FileTask> firstTask_;  ///< While its sequel is at work.
  std::unique_ptr<FileTask> task_;
  std::size_t nWrittenBySequel_ = 0;
  std::atomic<bool> isDropped_ = false;
  std::future<SourceRecord> hashed_;  ///< It ends first, since its thread uses the others.
};

}  // namespace tpczip::jobs
