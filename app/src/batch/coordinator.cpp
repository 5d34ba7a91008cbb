#include "batch/coordinator.hpp"

#include <chrono>
#include <sstream>

#include "exit_status.hpp"
#include "machine/cores.hpp"
#include "machine/signals.hpp"
#include "ranks/message_bodies.hpp"
#include "report/console.hpp"
#include "system/pending_file.hpp"

namespace tpczip::app {
namespace {

constexpr const char* kIdle = "idle";

// MPI's own waits spin, and would take a core from the kernels.
constexpr std::chrono::milliseconds kPollWithRanks{2};
constexpr std::chrono::milliseconds kPollAlone{20};
constexpr int kPollsToDeliverStop = 100;

}  // namespace

Coordinator::Coordinator(Ranks& ranks, Ledger* ledger, const std::vector<int>& cpus)
    : ranks_(ranks), ledger_(ledger), thread_([this, cpus] {
        stayOn(cpus);
        try {
          serve();
        } catch (...) {
          giveUp();
        }
      }) {
  deferStopSignals();
}

Coordinator::~Coordinator() {
  {
    const std::scoped_lock lock(mutex_);
    isOver_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::optional<PlannedFile> Coordinator::take(bool isIdle) {
  if (ledger_ != nullptr) return ledger_->take(0, isIdle);
  ranks_.send(0, Subject::wantFile, isIdle ? kIdle : "");
  return unpackFile(awaitAnswer());
}

void Coordinator::noteProgress(std::size_t file, double share) {
  if (ledger_ != nullptr) {
    ledger_->noteProgress(file, share);
  } else {
    ranks_.send(0, Subject::progress, std::to_string(file) + " " + std::to_string(share));
  }
}

void Coordinator::record(FileResult result) {
  result.rank = ranks_.rank();
  if (ledger_ != nullptr) {
    ledger_->record(result);
  } else {
    ranks_.send(0, Subject::result, packResult(result));
  }
}

int Coordinator::leave() {
  if (ledger_ == nullptr) {
    ranks_.send(0, Subject::leaving);
    return std::stoi(awaitAnswer());
  }
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return nLeft_ + 1 == ranks_.size(); });
  lock.unlock();
  const int status = ledger_->finish();
  for (unsigned rank = 1; rank < ranks_.size(); ++rank) ranks_.send(rank, Subject::finished, std::to_string(status));
  return status;
}

std::string Coordinator::awaitAnswer() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return answer_.has_value(); });
  return std::exchange(answer_, std::nullopt).value_or("");
}

void Coordinator::serve() {
  for (bool isOver = false; !isOver;) {
    if (stopRequested()) stopAll(kExitStopped);
    while (const auto message = ranks_.receive()) handle(*message);
    if (ledger_ != nullptr) ledger_->refresh();
    std::unique_lock lock(mutex_);
    isOver = changed_.wait_for(lock, ranks_.size() > 1 ? kPollWithRanks : kPollAlone, [&] { return isOver_; });
  }
}

void Coordinator::handle(const Message& message) {
  switch (message.subject) {
    case Subject::wantFile:
      ranks_.send(message.sender, Subject::file, packFile(ledger_->take(message.sender, message.body == kIdle)));
      break;
    case Subject::progress: {
      std::size_t file = 0;
      double share = 0;
      std::istringstream(message.body) >> file >> share;
      ledger_->noteProgress(file, share);
      break;
    }
    case Subject::result:
      ledger_->record(unpackResult(message.body));
      break;
    case Subject::leaving: {
      const std::scoped_lock lock(mutex_);
      ++nLeft_;
      changed_.notify_all();
      break;
    }
    case Subject::file:
    case Subject::finished: {
      const std::scoped_lock lock(mutex_);
      answer_ = message.body;
      changed_.notify_all();
      break;
    }
    case Subject::stop:
      stopAll(std::stoi(message.body));
  }
}

void Coordinator::giveUp() {
  console::error(currentError().what());
  stopAll(kExitFailed);
}

void Coordinator::stopAll(int status) {
  if (ledger_ == nullptr) {
    ranks_.send(0, Subject::stop, std::to_string(status));
  } else {
    status = ledger_->stop(status);
    for (unsigned rank = 1; rank < ranks_.size(); ++rank) ranks_.send(rank, Subject::stop, std::to_string(status));
  }
  detail::abandonPendingFiles();
  // A launcher kills all ranks when one ends, so each waits until the others have had time to tidy up.
  for (int poll = 0; ranks_.size() > 1 && poll < kPollsToDeliverStop; ++poll) {
    ranks_.receive();
    std::this_thread::sleep_for(kPollWithRanks);
  }
  exitAtOnce(status);
}

}  // namespace tpczip::app
