#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "batch/ledger.hpp"
#include "ranks/ranks.hpp"

namespace tpczip::app {

/// A rank's way to the ledger, wherever that is. Its own thread answers the other ranks, refreshes the ledger and
/// acts on signals, so that none of them waits for a kernel or a disk.
class Coordinator {
 public:
  /// `ledger` is null on all ranks but 0. The thread runs on `cpus`.
  Coordinator(Ranks& ranks, Ledger* ledger, const std::vector<int>& cpus);
  Coordinator(const Coordinator&) = delete;
  Coordinator& operator=(const Coordinator&) = delete;
  ~Coordinator();

  // As the ledger's.
  std::optional<PlannedFile> take(bool isIdle);
  void noteProgress(std::size_t file, double share);
  void record(FileResult result);

  /// Waits for all ranks, and gives the job's exit status.
  int leave();

  /// Prints the exception that is being handled, which is no single file's fault, and ends every rank.
  [[noreturn]] void giveUp();

 private:
  void serve();
  void handle(const Message& message);
  std::string awaitAnswer();
  [[noreturn]] void stopAll(int status);

  Ranks& ranks_;
  Ledger* ledger_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<std::string> answer_;
  unsigned nLeft_ = 0;
  bool isOver_ = false;
  std::thread thread_;
};

}  // namespace tpczip::app
