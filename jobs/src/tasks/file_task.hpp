#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"
#include "report/results.hpp"
#include "tasks/memory_need.hpp"
#include "tpczip/config/job.hpp"
#include "tpczip/frame_sink.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip::jobs {

struct Slot;

/// All of these outlive the task.
struct TaskSetup {
  const config::Job& job;
  const PlannedFile& file;
  const IoOptions& io;
};

/// What a command does with one file: it takes frames from a source, codes them, and gives them to its sinks. `code`
/// runs on the kernels' threads, for several frames at once, and so does `pack`. The other calls, all on the one
/// thread that uses HDF5, meanwhile work on other frames.
class FileTask {
 public:
  explicit FileTask(const TaskSetup& setup) : job_(setup.job), file_(setup.file), io_(setup.io) {}
  FileTask(const FileTask&) = delete;
  FileTask& operator=(const FileTask&) = delete;
  virtual ~FileTask() = default;

  [[nodiscard]] const config::Job& job() const { return job_; }
  [[nodiscard]] const PlannedFile& file() const { return file_; }
  /// Null for a task that reads no file.
  [[nodiscard]] FrameSource* source() const { return input_.get(); }
  /// Whether the input was written by a salvage that left something out.
  [[nodiscard]] bool readsSalvage() const;
  /// Does nothing for a task that writes no file.
  void openOutput(Replace replace, std::function<void(const RestSample&)> noteSampleOfRest = {});

  /// Those that the job selects and the sinks want.
  std::vector<std::string> frames();
  /// For a salvage: the output goes without what is damaged outside the frames. Gives an error for each such thing.
  std::vector<Error> dropDamageOfRoot();
  /// Reads what a frame carries, so that a salvage finds damage there before it has written a part of the frame.
  void checkCarried(const std::string& frame);
  /// For an audit: throws for all outside the selected frames that the output lacks.
  virtual void accountForRest() {}
  /// Checks a frame by its metadata alone.
  MemoryNeed examine(const std::string& name);

  void begin();
  virtual void read(Slot& slot);
  /// Its errors need not name the file and the frame.
  virtual void code(Slot& slot, Workspace& workspace) = 0;
  /// Deflates what `write` otherwise would.
  void pack(Slot& slot);
  virtual void write(Slot& slot);
  /// In the place of the last four, for a frame that a part has.
  void copyFromPart(FrameSource& part, const std::string& frame, bool verified);

  [[nodiscard]] bool hasVerifiedAll() const { return allVerified_.value_or(false); }
  /// Gives the output its name. Sets the result's bytes, and its status to skipped if the name was taken.
  virtual void finish(const SourceRecord& source, FileResult& result);
  /// In its place, for a part.
  void finishPart(const std::string& note);

  /// Whether a second task must take up the file that this one has finished or checked.
  [[nodiscard]] virtual bool hasSequel() const { return false; }
  /// After `finish`. This task must outlive it.
  virtual std::unique_ptr<FileTask> makeSequel() { return nullptr; }
  /// Makes the output record that it is a skim.
  void recordWindows(std::vector<Window> windows) { windows_ = std::move(windows); }

 protected:
  /// By default those of the input that the job selects.
  virtual std::vector<std::string> chooseFrames() { return selected(input().info().frames); }
  /// Without what the sinks need.
  virtual MemoryNeed examineFrame(const std::string& name) = 0;
  /// Whether a frame that goes into the output has been decoded as a check.
  [[nodiscard]] virtual bool isVerified(const Slot& slot) const;

  /// Throws, naming the command that would suit, if the file is of another kind.
  void openInput(Formats formats, std::optional<FileKind> kind);
  void openOriginal(Formats formats);
  void willWrite(FileFormat format) { outputFormat_ = format; }
  /// `draft` takes the place of the file's output, if it is given.
  void willWriteNewCtf(config::Path draft = {});
  void addSink(std::unique_ptr<FrameSink> sink) { sinks_.push_back(std::move(sink)); }

  /// Those of `all` that the job selects.
  [[nodiscard]] std::vector<std::string> selected(const std::vector<std::string>& all) const;
  /// Each throws if the frame's field or length is not what the job expects.
  CompressedFrameInfo examineCompressed(const std::string& name);
  ClusterFrameInfo examineClusters(const std::string& name);

  [[nodiscard]] const std::vector<std::unique_ptr<FrameSink>>& sinks() const { return sinks_; }
  [[nodiscard]] SinkNeeds needsOfSinks() const;
  /// At the end of `code`: brings to the host what the sinks need of a compressed frame, and has them work on that.
  void prepareForSinks(Slot& slot, double& seconds);

  [[nodiscard]] const IoOptions& io() const { return io_; }
  [[nodiscard]] FrameSource& input() const { return *input_; }
  [[nodiscard]] FrameSource* original() const { return original_.get(); }
  [[nodiscard]] bool readsCompressed() const { return input().info().kind == FileKind::compressed; }

 private:
  [[nodiscard]] SourceOptions sourceOptions(bool takesDictionaries) const;
  void checkExpected(const std::string& name, float solenoidBz, std::int32_t maxTimeBin) const;
  void noteVerified(bool verified) { allVerified_ = allVerified_.value_or(true) && verified; }

  const config::Job& job_;
  const PlannedFile& file_;
  const IoOptions& io_;
  std::optional<FileFormat> outputFormat_;
  bool writesNewCtf_ = false;
  config::Path draft_;
  std::optional<std::vector<Window>> windows_;
  std::optional<O2Variant> expectedVariant_;  ///< What the job names for a file that has its own.
  std::optional<bool> allVerified_;
  std::unique_ptr<FrameSource> input_;
  std::unique_ptr<FrameSource> original_;
  std::vector<std::unique_ptr<FrameSink>> sinks_;  ///< The output, or else the checks. They end before the sources.
};

/// "FILE: frame NAME", as messages start.
std::string placeOf(const std::string& file, const std::string& frame);

/// Throws, without naming the frame, if its field or length is not what is expected.
void checkExpectations(const config::Expectations& expect, float solenoidBz, std::int32_t maxTimeBin);

// Each opens its input.
std::unique_ptr<FileTask> compressTask(const TaskSetup& setup);
std::unique_ptr<FileTask> decompressTask(const TaskSetup& setup);
std::unique_ptr<FileTask> repackTask(const TaskSetup& setup);
std::unique_ptr<FileTask> verifyTask(const TaskSetup& setup);
std::unique_ptr<FileTask> inspectTask(const TaskSetup& setup);
std::unique_ptr<FileTask> simulateTask(const TaskSetup& setup);
std::unique_ptr<FileTask> tuneTask(const TaskSetup& setup);
std::unique_ptr<FileTask> importTask(const TaskSetup& setup);
std::unique_ptr<FileTask> exportTask(const TaskSetup& setup);
/// Also for its audit.
std::unique_ptr<FileTask> skimTask(const TaskSetup& setup);

}  // namespace tpczip::jobs
