#pragma once

#include "tpczip/config/job.hpp"

namespace tpczip::app {

/// How this process was started, as far as its environment tells. Finding that out waits for no other process.
struct Launch {
  static Launch ofThisProcess();

  /// Whether a job is for all tasks together. MPI waits for each of them, so it must not start for a script's own call.
  [[nodiscard]] bool spreads(const config::Job& job) const;

  bool isOneOfSeveral = false;  ///< Unless TPCZIP_MPI is 0.
  bool isTask = false;          ///< The launcher started this very process, not a script that calls it.
  bool allRunThisCall = false;  ///< Nothing suggests that the other tasks run something else.
  unsigned rank = 0;
};

}  // namespace tpczip::app
