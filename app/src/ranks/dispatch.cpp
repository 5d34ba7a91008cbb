#include "ranks/dispatch.hpp"

#include <utility>

namespace tpczip::app {

Dispatch::Dispatch(const config::Job& job, jobs::Plan plan, const jobs::RunFacts& facts, Ranks& ranks)
    : ranks_(ranks),
      log_(job, plan.files.size()),
      ledger_(jobs::openLedger(job, std::move(plan), facts, JobLog::needsJson())) {}

void Dispatch::handle(unsigned sender, const ToLedger& message) {
  if (state_ == State::ended && !std::holds_alternative<Stopping>(message)) return;
  std::visit(
      Cases{[&](FileRequest request) { handleRequest(sender, request.demand); },
            [&](const jobs::FileProgress& progress) { ledger_->note(progress); },
            [&](const jobs::FileResult& result) {
              for (const jobs::FileReport& ended : ledger_->record(result)) log_.show(ended);
            },
            [&](Leaving) { handleLeaving(); }, [&](Stopping stopping) { handleStopping(sender, stopping.exitStatus); }},
      message);
  answerIdleRanks();
}

void Dispatch::refresh() {
  if (state_ != State::running) return;
  ledger_->refresh();
  log_.show(ledger_->progress());
}

void Dispatch::handleRequest(unsigned sender, jobs::Demand demand) {
  if (demand == jobs::Demand::idle) return idleRanks_.push_back(sender);
  const std::optional<jobs::PlannedFile> file = ledger_->take(sender, demand);
  ranks_.send(sender, FromLedger(file ? Answer(*file) : Answer(NoFileYet{})));
}

/// An idle rank waits as long as any file is open, since that may yet be cut into parts.
void Dispatch::answerIdleRanks() {
  const jobs::Progress progress = ledger_->progress();
  std::erase_if(idleRanks_, [&](unsigned rank) {
    const std::optional<jobs::PlannedFile> file = ledger_->take(rank, jobs::Demand::idle);
    if (!file && progress.filesEnded != progress.files) return false;
    ranks_.send(rank, FromLedger(file ? Answer(*file) : Answer(Dismissal{})));
    return true;
  });
}

void Dispatch::handleLeaving() {
  if (++nLeft_ != ranks_.size() || state_ != State::running) return;
  state_ = State::ended;
  const jobs::Report report = ledger_->finish();
  exitStatus_ = JobLog::end(report);
  log_.showSummary(report);
  tellAll(Finished{exitStatus_});
}

/// A launcher kills all ranks when one exits, so none may do that before all have tidied up.
void Dispatch::handleStopping(unsigned sender, int exitStatus) {
  if (state_ == State::running) {
    state_ = State::stopping;
    exitStatus_ = exitStatus;
    tellAll(Stopping{exitStatus});
  }
  if (state_ == State::stopping && sender == 0) {
    state_ = State::ended;
    const auto status = exitStatus_ == kExitStopped ? jobs::JobStatus::stopped : jobs::JobStatus::failed;
    exitStatus_ = JobLog::end(ledger_->breakOff(status));
  }
  if (++nStopped_ == ranks_.size()) tellAll(Finished{exitStatus_});
}

void Dispatch::tellAll(const FromLedger& message) {
  for (unsigned rank = 0; rank < ranks_.size(); ++rank) ranks_.send(rank, message);
}

}  // namespace tpczip::app
