#include "ranks/coordinator.hpp"

#include <algorithm>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <utility>

#include "console/console.hpp"
#include "exit_status.hpp"
#include "machine/signals.hpp"
#include "tpczip/jobs/pipeline.hpp"

namespace tpczip::app {
namespace {

// MPI's own waits spin, and would take a core from the kernels.
constexpr std::chrono::milliseconds kPollWithRanks{2};
constexpr std::chrono::milliseconds kPollAlone{20};

/// A rank that hangs must not keep the others from stopping.
constexpr std::chrono::seconds kPatienceWithRanks{4};

/// A worker that dies as soon as it has started must not be replaced for ever.
constexpr unsigned kMostIdleDeaths = 10;

std::string causeOfCrash(const Worker::End& end) {
  return "killed the process that worked on it, twice, with " + end.text() +
         (end.signal == SIGKILL ? "; it may need more memory than there is" : "; it may be damaged");
}

}  // namespace

int Coordinator::run() {
  deferStopSignals();
  while (state_ != State::finished) {
    try {
      serve();
    } catch (...) {
      console::error(jobs::currentError().what());
      stop(kExitFailed);
    }
  }
  return exitStatus_;
}

void Coordinator::serve() {
  const std::chrono::milliseconds poll = ranks_.size() > 1 ? kPollWithRanks : kPollAlone;
  if (stopRequested()) stop(kExitStopped);
  if (!listensToWorker()) {
    std::this_thread::sleep_for(poll);
  } else if (worker_.channel().waitFor(poll)) {
    std::optional<FromWorker> message = worker_.channel().receive();
    message ? handleFromWorker(std::move(*message)) : handleEndOfWorker();
  }
  while (std::optional<Ranks::Letter> letter = ranks_.receive()) {
    std::visit(Cases{[&](const ToLedger& message) { dispatch_->handle(letter->sender, message); },
                     [&](FromLedger& message) { handleFromLedger(std::move(message)); }},
               letter->message);
    if (state_ == State::finished) return;
  }
  if (state_ == State::stopping && std::chrono::steady_clock::now() > endOfPatience_) exitAtOnce(exitStatus_);
  if (dispatch_ != nullptr) dispatch_->refresh();
}

bool Coordinator::listensToWorker() const {
  if (state_ == State::left || state_ == State::stopping) return false;
  // If a busy worker has died, the file that it asked for must be among the suspects, so that each of them is alone.
  return !awaitsLedger_ || inWorker_.empty();
}

void Coordinator::handleFromWorker(FromWorker message) {
  const auto passOn = [&](jobs::FileResult& result) {
    std::erase_if(inWorker_, [&](const jobs::PlannedFile& file) {
      return file.index == result.index && file.step == result.step && file.part.path == result.part;
    });
    ranks_.send(0, ToLedger(std::move(result)));
  };
  const auto outOfTurn = [] { throw std::logic_error("the worker has answered what it was not asked"); };
  std::visit(Cases{passOn, [&](FileRequest request) { handleRequest(request.demand); },
                   [&](jobs::FileProgress progress) { ranks_.send(0, ToLedger(progress)); },
                   [](const Warning& warning) { console::warning(warning.text); },
                   [](const Failure& failure) { throw Error(failure.kind, failure.text); },
                   [&](const EntersFrame& frame) { frameOfSuspect_ = frame.name; },
                   [&](LeavesFrame) { frameOfSuspect_.reset(); }, [&](const FileSurvey&) { outOfTurn(); },
                   [&](const Started&) { outOfTurn(); }},
             message);
}

void Coordinator::handleFromLedger(FromLedger message) {
  std::visit(Cases{[&](Answer& answer) {
                     awaitsLedger_ = false;
                     if (state_ == State::asking) return giveToWorker(std::move(answer));
                     keptAnswer_ = std::move(answer);
                   },
                   [&](Stopping stopping) { stop(stopping.exitStatus); },
                   [&](Finished finished) {
                     if (state_ == State::stopping) exitAtOnce(finished.exitStatus);
                     state_ = State::finished;
                     exitStatus_ = finished.exitStatus;
                   }},
             message);
}

void Coordinator::handleRequest(jobs::Demand demand) {
  state_ = State::asking;
  if (keptAnswer_) return giveToWorker(*std::exchange(keptAnswer_, std::nullopt));
  if (awaitsLedger_) return;
  if (suspects_.empty() && std::ranges::none_of(inWorker_, &jobs::PlannedFile::isSuspect)) {
    awaitsLedger_ = true;
    return ranks_.send(0, ToLedger(FileRequest{demand}));
  }
  if (demand == jobs::Demand::readAhead) return giveToWorker(NoFileYet{});
  giveToWorker(std::move(suspects_.front()));
  suspects_.pop_front();
}

void Coordinator::giveToWorker(Answer answer) {
  state_ = std::holds_alternative<Dismissal>(answer) ? State::dismissed : State::working;
  if (const auto* file = std::get_if<jobs::PlannedFile>(&answer)) {
    inWorker_.push_back(*file);
    nIdleDeaths_ = 0;
  }
  worker_.channel().send(std::move(answer));
}

void Coordinator::handleEndOfWorker() {
  const Worker::End end = worker_.awaitEnd();
  if (end.exitStatus == kExitStopped) return stop(kExitStopped);
  if (state_ == State::dismissed && (end.exitStatus == kExitDone || end.signal == SIGKILL)) {
    state_ = State::left;
    return ranks_.send(0, ToLedger(Leaving{}));
  }
  if (inWorker_.empty()) {
    const std::string death = "the worker process, which had no file open, ended with " + end.text();
    if (state_ == State::dismissed || end.signal == 0 || ++nIdleDeaths_ > kMostIdleDeaths)
      throw Error(ErrorKind::io, death);
    console::warning(death + "; a new one starts");
  }
  const std::optional<std::string> frame = std::exchange(frameOfSuspect_, std::nullopt);
  for (jobs::PlannedFile& file : std::exchange(inWorker_, {})) {
    jobs::clearAfterCrash(file);
    const bool losesFrameAlone = salvages_ && frame && file.fatalFrames.emplace(*frame, causeOfCrash(end)).second;
    if (std::exchange(file.isSuspect, true) && !losesFrameAlone) {
      ranks_.send(0, ToLedger(jobs::resultOfCrash(file, frame, causeOfCrash(end), ranks_.rank())));
    } else {
      suspects_.push_back(std::move(file));
    }
  }
  state_ = State::working;
  worker_.restart();
}

void Coordinator::stop(int exitStatus) {
  if (std::exchange(state_, State::stopping) == State::stopping) return;
  exitStatus_ = exitStatus;
  endOfPatience_ = std::chrono::steady_clock::now() + kPatienceWithRanks;
  for (FromWorker& message : worker_.stop()) {
    if (std::holds_alternative<jobs::FileResult>(message) || std::holds_alternative<Warning>(message))
      handleFromWorker(std::move(message));
  }
  ranks_.send(0, ToLedger(Stopping{exitStatus}));
}

}  // namespace tpczip::app
