#include "ranks/coordinator.hpp"

#include <csignal>
#include <sstream>
#include <thread>
#include <utility>

#include "exit_status.hpp"
#include "machine/signals.hpp"
#include "ranks/message_bodies.hpp"
#include "report/console.hpp"
#include "tasks/file_task.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::jobs {
namespace {

// MPI's own waits spin, and would take a core from the kernels.
constexpr std::chrono::milliseconds kPollWithRanks{2};
constexpr std::chrono::milliseconds kPollAlone{20};
constexpr int kPollsToDeliverStop = 100;

/// A worker that dies as soon as it has started must not be replaced for ever.
constexpr unsigned kMostIdleDeaths = 10;

std::string causeOfCrash(const Worker::End& end) {
  return "killed the process that worked on it, twice, with " + end.text() +
         (end.signal == SIGKILL ? "; it may need more memory than there is" : "; it may be damaged");
}

FileResult resultOfCrash(const PlannedFile& file, const std::string& frame, const Worker::End& end, unsigned rank) {
  FileResult result = resultFor(file, rank);
  result.status = FileStatus::failed;
  result.exitStatus = kExitFailed;
  result.errors = {(frame.empty() ? file.name() : placeOf(file.name(), frame)) + ": " + causeOfCrash(end)};
  return result;
}

}  // namespace

int Coordinator::run() {
  deferStopSignals();
  try {
    while (!status_) serve();
  } catch (...) {
    console::error(currentError().what());
    stopAll(kExitFailed);
  }
  return status_.value_or(kExitFailed);
}

void Coordinator::serve() {
  const std::chrono::milliseconds poll = ranks_.size() > 1 ? kPollWithRanks : kPollAlone;
  if (stopRequested()) stopAll(kExitStopped);
  // If a busy worker has died, the file that it asked for must be among the suspects, so that each of them is alone.
  if (workerHasEnded_ || (awaitsAnswer_ && !inWorker_.empty())) {
    std::this_thread::sleep_for(poll);
  } else if (worker_.channel().waitFor(poll)) {
    const std::optional<Message> message = worker_.channel().receive();
    message ? handleFromWorker(*message) : handleEndOfWorker();
  }
  while (const auto message = ranks_.receive()) handle(*message);
  if (ledger_ == nullptr) return;
  answerIdleRanks();
  ledger_->refresh();
}

void Coordinator::send(unsigned rank, Subject subject, const std::string& body) {
  rank == ranks_.rank() ? handle({rank, subject, body}) : ranks_.send(rank, subject, body);
}

void Coordinator::handleFromWorker(const Message& message) {
  switch (message.subject) {
    case Subject::output:
    case Subject::warning:
      return console::relay(message.subject == Subject::output, message.body);
    case Subject::failure:
      throw Error(ErrorKind::io, message.body);
    case Subject::result: {
      const auto result = unpack<FileResult>(message.body);
      std::erase_if(inWorker_, [&](const PlannedFile& file) {
        return file.index == result.index && file.step == result.step && file.part.path == result.part;
      });
      isTryingSuspect_ = false;
      return send(0, message.subject, message.body);
    }
    case Subject::inFrame:
      frameOfSuspect_ = message.body;
      return;
    case Subject::wantFile:
      return takeRequest(!message.body.empty());
    default:
      return send(0, message.subject, message.body);
  }
}

void Coordinator::takeRequest(bool isIdle) {
  request_ = isIdle ? Request::idle : Request::readAhead;
  // The answer to a dead worker's request serves the next worker.
  if (keptAnswer_) return giveToWorker(*std::exchange(keptAnswer_, std::nullopt));
  if (awaitsAnswer_) return;
  awaitsAnswer_ = suspects_.empty() && !isTryingSuspect_;
  if (awaitsAnswer_) return send(0, Subject::wantFile, isIdle ? "idle" : "");
  if (!isIdle) return giveToWorker({});
  isTryingSuspect_ = true;
  giveToWorker(pack(suspects_.front()));
  suspects_.pop_front();
}

void Coordinator::giveToWorker(const std::string& file) {
  if (request_ == Request::none) {
    keptAnswer_ = file;
    return;
  }
  isDismissed_ = std::exchange(request_, Request::none) == Request::idle && file.empty();
  if (!file.empty()) {
    inWorker_.push_back(unpack<PlannedFile>(file));
    nIdleDeaths_ = 0;
  }
  worker_.channel().send(Subject::file, file);
}

void Coordinator::handle(const Message& message) {
  switch (message.subject) {
    case Subject::wantFile:
      if (!message.body.empty()) return idleRanks_.push_back(message.sender);
      if (const auto file = ledger_->take(message.sender, false))
        return send(message.sender, Subject::file, pack(*file));
      return send(message.sender, Subject::file);
    case Subject::file:
      awaitsAnswer_ = false;
      return giveToWorker(message.body);
    case Subject::progress: {
      std::size_t file = 0;
      double share = 0;
      std::istringstream(message.body) >> file >> share;
      return ledger_->noteProgress(file, share);
    }
    case Subject::result:
      return ledger_->record(unpack<FileResult>(message.body));
    case Subject::leaving:
      if (++nLeft_ == ranks_.size()) {
        const std::string status = std::to_string(ledger_->finish());
        for (unsigned rank = 0; rank < ranks_.size(); ++rank) send(rank, Subject::finished, status);
      }
      return;
    case Subject::finished:
      status_ = std::stoi(message.body);
      return;
    default:
      stopAll(std::stoi(message.body));
  }
}

/// An idle rank waits as long as any file is open, since that may yet be cut into parts.
void Coordinator::answerIdleRanks() {
  std::erase_if(idleRanks_, [&](unsigned rank) {
    const std::optional<PlannedFile> file = ledger_->take(rank, true);
    if (file || ledger_->hasAllResults()) send(rank, Subject::file, file ? pack(*file) : "");
    return file || ledger_->hasAllResults();
  });
}

void Coordinator::handleEndOfWorker() {
  const Worker::End end = worker_.awaitEnd();
  if (end.exitStatus == kExitStopped) stopAll(kExitStopped);
  if (isDismissed_ && (end.exitStatus == kExitDone || end.signal == SIGKILL)) {
    workerHasEnded_ = true;
    return send(0, Subject::leaving);
  }
  if (inWorker_.empty()) {
    if (isDismissed_ || end.signal == 0 || ++nIdleDeaths_ > kMostIdleDeaths)
      throw Error(ErrorKind::io, "the worker process, which had no file open, ended with " + end.text());
    console::warning("the worker process, which had no file open, ended with " + end.text() + "; a new one starts");
  }
  const std::string frame = std::exchange(frameOfSuspect_, {});
  for (PlannedFile& file : std::exchange(inWorker_, {})) {
    if (!file.output.empty()) detail::removeLeftovers(file.output.parent_path());
    const bool losesFrameAlone =
        salvages_ && !frame.empty() && file.fatalFrames.emplace(frame, causeOfCrash(end)).second;
    if (std::exchange(file.isSuspect, true) && !losesFrameAlone) {
      send(0, Subject::result, pack(resultOfCrash(file, frame, end, ranks_.rank())));
    } else {
      suspects_.push_back(std::move(file));
    }
  }
  isTryingSuspect_ = false;
  request_ = Request::none;
  worker_.restart();
}

void Coordinator::stopAll(int status) {
  for (const Message& message : worker_.stop()) {
    if (message.subject == Subject::result || message.subject == Subject::warning) handleFromWorker(message);
  }
  if (ledger_ == nullptr) {
    ranks_.send(0, Subject::stop, std::to_string(status));
  } else {
    status = ledger_->stop(status);
    for (unsigned rank = 1; rank < ranks_.size(); ++rank) ranks_.send(rank, Subject::stop, std::to_string(status));
  }
  // A launcher kills all ranks when one ends, so each waits until the others have had time to tidy up.
  for (int poll = 0; ranks_.size() > 1 && poll < kPollsToDeliverStop; ++poll) {
    ranks_.receive();
    std::this_thread::sleep_for(kPollWithRanks);
  }
  exitAtOnce(status);
}

}  // namespace tpczip::jobs
