#pragma once

#include <optional>
#include <string>

#include "tpczip/jobs/machine.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// Where a pipeline gets its files, and leaves what became of them. All calls come from one thread.
class Dispatcher {
 public:
  Dispatcher() = default;
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  virtual ~Dispatcher() = default;

  /// If an idle pipeline gets no file, it ends.
  virtual std::optional<PlannedFile> take(Demand demand) = 0;
  virtual void note(const FileProgress& progress) = 0;
  virtual void record(const FileResult& result) = 0;
  virtual void warn(const std::string& text) = 0;
  virtual bool isCancelled() { return false; }

  // Only for a suspect file, so that a crash can be laid to one of its frames.
  virtual void enterFrame(const std::string& /*name*/) {}
  virtual void leaveFrame() {}
};

/// Works on the files that it is given. The calling thread, which has initialised Kokkos, runs the kernels, with others
/// for small frames. A second one reads the next frames and writes the last. Throws Cancelled, and what is no one
/// file's fault.
void runPipeline(const config::Job& job, const NodeShare& share, const RankDevice& device, Dispatcher& dispatcher);

/// For a process that is about to end: removes its unfinished outputs. It is safe in a signal handler.
void abandonOutputs() noexcept;

/// Removes what a process that died with this file has left of its output.
void clearAfterCrash(const PlannedFile& file);

/// For a file that is given up because it kills its process. `frame` is where it did so, if that is known.
FileResult resultOfCrash(const PlannedFile& file, const std::optional<std::string>& frame, const std::string& cause,
                         unsigned rank);

}  // namespace tpczip::jobs
