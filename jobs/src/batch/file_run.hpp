#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "batch/existing_output.hpp"
#include "batch/parts.hpp"
#include "batch/source_record.hpp"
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
  ~FileRun() = default;

  /// Checks all frames before the first is read, and starts the output. Gives the frames to work on.
  std::vector<PlannedFrame> open(const MemoryLimit& limit, const TrialRunner& runTrial);

  /// Gives whether the slot holds the frame.
  bool read(const std::string& name, Slot& slot);
  /// On one of the kernels' threads.
  void code(Slot& slot, Workspace& workspace);
  /// `coded` is what became of `code`.
  void write(Slot& slot, std::future<void>& coded);

  /// Best called while the last frame is coded: the input is in the page cache then, and this thread is idle.
  void finishRecord();
  FileResult close();

  [[nodiscard]] bool hasFailed() const { return result_.status == FileStatus::failed; }
  [[nodiscard]] std::size_t index() const { return file_.index; }
  [[nodiscard]] bool isSuspect() const { return file_.isSuspect; }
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
  [[nodiscard]] Replace replacement() const;
  [[nodiscard]] bool isCheck() const { return job_.audit || job_.task == config::Task::verify; }
  [[nodiscard]] bool isWorking() const {
    return task_ != nullptr && result_.status == FileStatus::done && result_.parts.empty();
  }
  /// Gives the frames of this step, and none if there is nothing to do.
  std::vector<std::string> openTask();
  void dropDamageOutsideFrames();
  PlannedFrame examine(const std::string& name, const MemoryLimit& limit);
  void cut(const std::vector<PlannedFrame>& frames);
  void takeFromPart(Slot& slot, OpenPart& part);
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
  std::unique_ptr<FileTask> task_;
};

}  // namespace tpczip::jobs
