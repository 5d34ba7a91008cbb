#pragma once

#include <cstdint>
#include <string>

namespace tpczip::jobs {

enum class Subject : std::uint8_t {
  // From a worker, through its rank, to rank 0, and back.
  wantFile,  ///< The body says whether the sender is idle.
  file,      ///< The answer: a file, or nothing.
  progress,  ///< How far a file has come.
  result,    ///< How a file ended.
  // Between ranks.
  leaving,   ///< To rank 0: the sender has nothing more to do.
  finished,  ///< From rank 0: the job's exit status.
  stop,      ///< End at once, with this exit status.
  // Between a rank and its worker.
  order,    ///< The job, for a worker that is a new process.
  inFrame,  ///< The frame of a suspect file that the worker enters, or nothing when it leaves that.
  survey,   ///< A path, and in answer what that file holds.
  start,    ///< The rank's share of the node, and in answer the worker's device.
  limit,    ///< The memory limit, once the ranks know which of them share a GPU.
  failure,  ///< Why the worker cannot go on.
  output,   ///< Text for standard output.
  warning,  ///< Text for standard error.
};

struct Message {
  unsigned sender = 0;
  Subject subject = Subject::stop;
  std::string body;
};

}  // namespace tpczip::jobs
