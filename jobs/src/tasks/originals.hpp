#pragma once

#include "tasks/file_task.hpp"

namespace tpczip::jobs {

/// The file that an archive was made from, for `verify` to compare with. CtfCheck does this for CTF files.
class Original {
 public:
  Original() = default;
  Original(const Original&) = delete;
  Original& operator=(const Original&) = delete;
  virtual ~Original() = default;

  [[nodiscard]] virtual std::vector<std::string> frames() const = 0;
  /// The memory that comparing a frame takes.
  virtual MemoryNeed examine(const std::string& name) = 0;
  // As the task's, each after that has dealt with the archive's frame. They throw for a difference.
  virtual void read(Slot& /*slot*/) {}
  virtual void code(Slot& /*slot*/) {}
  virtual void write(Slot& /*slot*/) {}
  /// For an audit: throws for all outside the frames that the archive lacks.
  virtual void accountForRest() {}
  /// Compares all that lies outside the frames, or for an audit notes what the archive does not keep.
  virtual void finish(FileResult& /*result*/) {}
};

/// For `--against` a cluster file. For an audit, whatever the job's task reads. `setup` and `archive` must outlive it.
std::unique_ptr<Original> openOriginal(const TaskSetup& setup, FileReader& archive);

/// Whether both give the same one of O2's buffers.
bool areAlikeInO2Buffer(const HostFrame& a, const HostFrame& b);
bool areAlikeInO2Buffer(const HostCompressedFrame& a, const HostCompressedFrame& b);

}  // namespace tpczip::jobs
