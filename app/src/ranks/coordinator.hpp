#pragma once

#include <deque>

#include "batch/ledger.hpp"
#include "ranks/ranks.hpp"
#include "worker/worker.hpp"

namespace tpczip::jobs {

/// What a rank does while its worker works: it passes messages between that and the ledger, wherever that is, acts on
/// signals, and finds the file to blame if the worker dies. So none of this waits for a kernel or an input.
class Coordinator {
 public:
  /// `ledger` is null on all ranks but 0. The worker has been started.
  Coordinator(const config::Job& job, Ranks& ranks, Ledger* ledger, Worker& worker)
      : ranks_(ranks), ledger_(ledger), worker_(worker), salvages_(config::salvages(job)) {}

  /// Until all ranks have finished. Gives the job's exit status.
  int run();

 private:
  void serve();
  void handleFromWorker(const Message& message);
  void handle(const Message& message);
  void send(unsigned rank, Subject subject, const std::string& body = {});
  void takeRequest(bool isIdle);
  void giveToWorker(const std::string& file);
  void answerIdleRanks();
  void handleEndOfWorker();
  [[noreturn]] void stopAll(int status);

  Ranks& ranks_;
  Ledger* ledger_;
  Worker& worker_;
  bool salvages_;

  std::vector<PlannedFile> inWorker_;
  /// Those that a worker had when it died. Each gets a second try, alone in a new worker. A salvage gets another
  /// for each frame that kills one.
  std::deque<PlannedFile> suspects_;
  bool isTryingSuspect_ = false;
  std::string frameOfSuspect_;  ///< The one that the worker is in, if any.

  enum class Request : std::uint8_t { none, readAhead, idle };
  Request request_ = Request::none;        ///< What the present worker waits for.
  std::optional<std::string> keptAnswer_;  ///< It came before that worker asked.
  bool awaitsAnswer_ = false;              ///< Rank 0 has yet to answer a request, which may be that of a dead worker.
  bool isDismissed_ = false;               ///< The worker has been told that nothing is left.
  unsigned nIdleDeaths_ = 0;
  bool workerHasEnded_ = false;

  std::deque<unsigned> idleRanks_;
  unsigned nLeft_ = 0;
  std::optional<int> status_;
};

}  // namespace tpczip::jobs
