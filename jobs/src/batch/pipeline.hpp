#pragma once

#include "machine/memory.hpp"
#include "ranks/node_share.hpp"
#include "report/results.hpp"

namespace tpczip::jobs {

/// Where a worker gets its files, and leaves what became of them.
class Dispatcher {
 public:
  Dispatcher() = default;
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  virtual ~Dispatcher() = default;

  /// A worker that is not idle only wants to read ahead. So only an idle one's empty answer means the end.
  virtual std::optional<PlannedFile> take(bool isIdle) = 0;
  virtual void noteProgress(std::size_t file, double share) = 0;
  virtual void record(const FileResult& result) = 0;
  /// Ends the job with the exception that is being handled, which is no single file's fault.
  [[noreturn]] virtual void giveUp() = 0;
};

/// Works on the files that it is given. The calling thread runs the kernels, with others on a GPU, while a second one
/// reads the next frames and writes the last. Needs a BackEnd.
void runPipeline(const config::Job& job, const NodeShare& share, const MemoryLimit& memory, bool onGpu,
                 Dispatcher& dispatcher);

}  // namespace tpczip::jobs
