#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/job.hpp"
#include "plan/plan.hpp"
#include "tasks/ctf_input.hpp"
#include "tpczip/file_writer.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip::jobs {

struct MemoryNeed {
  std::uint64_t total = 0;     ///< Of one frame on its own.
  std::uint64_t slot = 0;      ///< The part of that in its slot, which overlap needs again.
  std::uint64_t clusters = 0;  ///< For cutting a file into parts.
};

/// All compressed frames of one of O2's files by their index, whether or not the job selects them.
struct O2Frames {
  std::uint64_t count = 0;
  std::function<CompressedFrameInfo(std::uint64_t)> describe;
  std::function<void(std::uint64_t, Slot&)> read;
};

/// All of these outlive the task.
struct TaskSetup {
  const config::Job& job;
  const PlannedFile& file;
  const IoOptions& io;
};

/// What a command does with one file. `code` runs on the kernels' threads, on a GPU for several frames at once. The
/// other calls, all on the one thread that uses HDF5, meanwhile work on other frames. The slot's `result` has the
/// frame's name.
class FileTask {
 public:
  explicit FileTask(const TaskSetup& setup) : job_(setup.job), file_(setup.file), io_(setup.io) {}
  FileTask(const FileTask&) = delete;
  FileTask& operator=(const FileTask&) = delete;
  virtual ~FileTask() = default;

  /// The frames to work on: by default those of the input that the job selects.
  virtual std::vector<std::string> frames();
  [[nodiscard]] std::vector<config::Path> linkedInputs() const {
    return input_ ? input_->linkedFiles() : std::vector<config::Path>{};
  }
  /// Whether the input was written by a salvage that left something out.
  [[nodiscard]] bool readsSalvage() const;
  /// Lets the output replace a file of its own kind. Throws if one of another kind has its name.
  void replaceOutput();

  /// Throws if what the input carries outside its frames is damaged.
  virtual void checkOutsideFrames();
  /// The same for a salvage, but the output then goes without that.
  void dropDamageOutsideFrames();
  /// Likewise for what restores a CTF file.
  void dropDamageOfCtfFile();
  /// Reads what a frame carries, so that a salvage finds damage there before it has written a part of the frame.
  void checkCarried(const std::string& frame);

  /// Looks for what a frame has that the output has no place for.
  void noteLosses(const std::string& frame);
  /// Throws if the root or one of those frames has any, unless the job drops it.
  void refuseLosses();

  /// For an audit: throws for all outside the selected frames that the output lacks.
  virtual void accountForRest() {}

  /// Checks a frame by its metadata alone.
  virtual MemoryNeed examine(const std::string& name) = 0;
  /// For the choice of O2's variant, after the frames were examined. An HDF5 input has none.
  virtual O2Frames o2Frames();

  /// Starts the output, if the task has an HDF5 file for one.
  void begin();
  virtual void read(Slot& /*slot*/) {}
  /// Its errors need not name the file and the frame.
  virtual void code(Slot& /*slot*/, Workspace& /*workspace*/) {}
  virtual void write(Slot& slot) = 0;

  /// In the place of the last three, for a frame that a part has.
  virtual void copyFromPart(const FileReader& part, const std::string& frame, bool verified);
  /// In the place of `finish`, for a part.
  void finishPart(const std::string& note);
  [[nodiscard]] bool hasVerifiedAll() const { return allVerified_.value_or(false); }
  /// Gives the output its name. Sets the result's bytes, and its status to skipped if the name was taken.
  virtual void finish(const SourceRecord& source, FileResult& result);

 protected:
  /// Throws, naming the command that would suit, if the file is of another kind.
  void openInput(std::optional<FileKind> kind);
  /// The same, but it takes a CTF file in the place of a compressed one.
  void openInputOrCtf(std::optional<FileKind> kind);
  void openCtf() { ctf_ = std::make_unique<CtfInput>(job_, file_.input, io_.threads); }
  /// Null unless the input is a CTF file.
  CtfInput* ctfInput() { return ctf_.get(); }
  /// A frame of either.
  void readCompressed(Slot& slot);
  /// Those of `all` that the job selects.
  [[nodiscard]] std::vector<std::string> selected(const std::vector<std::string>& all) const;
  /// Adds to the output what a frame of a CTF file has besides its clusters. A part gets none of it: the join does
  /// this.
  void writeCtfLabels(const std::string& frame, const detail::ctf::CtfFrame& entry);
  void willWrite(FileKind kind) { outputKind_ = kind; }
  /// Notes whether a frame that goes into the output has been decoded as a check.
  void noteVerified(bool verified) { allVerified_ = allVerified_.value_or(true) && verified; }

  /// Throws if the frame's field or length is not what the job expects.
  void checkExpected(const std::string& name, float solenoidBz, std::int32_t maxTimeBin) const;
  /// The header of a frame of the input, checked likewise.
  CompressedFrameInfo examineCompressed(const std::string& name);
  ClusterFrameInfo examineClusters(const std::string& name);

  [[nodiscard]] const config::Job& job() const { return job_; }
  [[nodiscard]] const PlannedFile& file() const { return file_; }
  [[nodiscard]] const IoOptions& io() const { return io_; }
  [[nodiscard]] IfExists ifExists() const { return replaces_ ? IfExists::replace : IfExists::keep; }
  FileReader& input() { return *input_; }
  FileWriter& output() { return *output_; }

 private:
  const config::Job& job_;
  const PlannedFile& file_;
  const IoOptions& io_;
  std::optional<FileKind> outputKind_;
  std::optional<O2Variant> expectedVariant_;  ///< What the job names for an archive, which has its own.
  std::optional<bool> allVerified_;
  bool replaces_ = false;
  std::unique_ptr<FileReader> input_;
  std::unique_ptr<CtfInput> ctf_;
  std::unique_ptr<FileWriter> output_;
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
// What `importTask` and `exportTask` give for CTF files.
std::unique_ptr<FileTask> importCtfTask(const TaskSetup& setup);
std::unique_ptr<FileTask> restoreCtfTask(const TaskSetup& setup);

}  // namespace tpczip::jobs
