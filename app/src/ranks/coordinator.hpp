#pragma once

#include <chrono>
#include <deque>

#include "ranks/dispatch.hpp"
#include "worker/worker.hpp"

namespace tpczip::app {

/// What a rank does while its worker works: it passes messages between that and the ledger, acts on signals, and finds
/// the file to blame if the worker dies. So none of this waits for a kernel or an input.
class Coordinator {
 public:
  /// `dispatch` is null on all ranks but 0. The worker has been started.
  Coordinator(const config::Job& job, Ranks& ranks, Dispatch* dispatch, Worker& worker)
      : ranks_(ranks), dispatch_(dispatch), worker_(worker), salvages_(config::salvages(job)) {}

  /// Until all ranks have finished. Gives the job's exit status.
  int run();

 private:
  enum class State : std::uint8_t {
    working,    ///< The worker has asked for nothing.
    asking,     ///< It waits for the answer to a FileRequest.
    dismissed,  ///< It has been told that no file is left.
    left,       ///< It has ended, and the rank waits for the others.
    stopping,   ///< It has been ended early, and the rank waits for the others.
    finished,
  };

  void serve();
  [[nodiscard]] bool listensToWorker() const;
  void handleFromWorker(FromWorker message);
  void handleFromLedger(FromLedger message);
  void handleRequest(jobs::Demand demand);
  void giveToWorker(Answer answer);
  void handleEndOfWorker();
  void stop(int exitStatus);

  Ranks& ranks_;
  Dispatch* dispatch_;
  Worker& worker_;
  bool salvages_;

  State state_ = State::working;
  int exitStatus_ = 0;
  std::chrono::steady_clock::time_point endOfPatience_;  ///< While it is stopping.

  // A request to the ledger outlives a worker that dies, and its answer serves the next.
  bool awaitsLedger_ = false;
  std::optional<Answer> keptAnswer_;

  std::vector<jobs::PlannedFile> inWorker_;
  /// Those that a worker had when it died. Each gets a second try, alone in a new worker. A salvage gets another
  /// for each frame that kills one.
  std::deque<jobs::PlannedFile> suspects_;
  std::optional<std::string> frameOfSuspect_;  ///< The one that the worker is in.
  unsigned nIdleDeaths_ = 0;
};

}  // namespace tpczip::app
