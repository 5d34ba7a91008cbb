#pragma once

#include <deque>
#include <memory>

#include "console/job_log.hpp"
#include "exit_status.hpp"
#include "ranks/ranks.hpp"

namespace tpczip::app {

/// Rank 0's further duty: it answers all ranks from the ledger, and prints what becomes of the job.
class Dispatch {
 public:
  Dispatch(const config::Job& job, jobs::Plan plan, const jobs::RunFacts& facts, Ranks& ranks);

  void handle(unsigned sender, const ToLedger& message);
  /// Brings the bar, the log and the report up to date.
  void refresh();

 private:
  enum class State : std::uint8_t {
    running,
    stopping,  ///< Results still count, until rank 0's own worker has ended.
    ended,     ///< The report is final.
  };

  void handleRequest(unsigned sender, jobs::Demand demand);
  void answerIdleRanks();
  void handleLeaving();
  void handleStopping(unsigned sender, int exitStatus);
  void tellAll(const FromLedger& message);

  Ranks& ranks_;
  JobLog log_;
  std::unique_ptr<jobs::Ledger> ledger_;
  State state_ = State::running;
  std::deque<unsigned> idleRanks_;
  unsigned nLeft_ = 0;
  unsigned nStopped_ = 0;
  int exitStatus_ = kExitFailed;
};

}  // namespace tpczip::app
