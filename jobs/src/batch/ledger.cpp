#include "batch/ledger.hpp"

#include <algorithm>
#include <set>

#include "batch/parts.hpp"
#include "exit_status.hpp"
#include "plan/write_gate.hpp"
#include "report/console.hpp"
#include "report/supervisor.hpp"
#include "report/text.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::jobs {
namespace {

double secondsBetweenUpdates() {
  if (supervisor::isListening()) return 1;
  return console::showsBar() ? 0.1 : 30;
}

void removeLeftoversOf(const config::Job& job, const Plan& plan) {
  if (job.dryRun || job.audit) return;
  std::set<config::Path> folders;
  if (plan.report && !isStream(*plan.report)) folders.insert(plan.report->parent_path());
  for (const PlannedFile& file : plan.files) {
    if (!file.output.empty()) folders.insert(file.output.parent_path());
  }
  for (const config::Path& folder : folders) detail::removeLeftovers(folder);
}

}  // namespace

Ledger::Ledger(const config::Job& job, Plan plan, RunFacts facts)
    : job_(job),
      plan_(std::move(plan)),
      facts_(std::move(facts)),
      showsProgress_(!job.quiet && (job.dryRun || !config::printsItsResult(job.task))),
      queue_(plan_.files, static_cast<unsigned>(facts_.ranks.size())),
      nextShown_(secondsBetweenUpdates()) {
  if (supervisor::isListening()) reportForSupervisor_.emplace(config::Path(), job, facts_, plan_.files.size());
  if (job.dryRun) return;
  removeLeftoversOf(job_, plan_);
  if (plan_.report) report_.emplace(*plan_.report, job, facts_, plan_.files.size());
  if (showsProgress_ && console::showsBar()) showProgress();
}

void Ledger::noteProgress(std::size_t file, double share) {
  shareOfOpenFile_[file] = queue_.shareOfParts(file).value_or(share);
}

void Ledger::record(const FileResult& ofStep) {
  if (hasEnded_) return;
  const std::optional<FileResult> ended = queue_.settle(ofStep);
  if (!ended) return noteProgress(ofStep.index, 0);
  if (ended->status == FileStatus::failed) failed_.insert(ended->index);
  if (ended->status != FileStatus::failed &&
      (plan_.linkedFrom.contains(ended->index) || !plan_.withUnreadLinks.empty())) {
    heldBack_.push_back(*ended);
  } else {
    enter(*ended);
  }
  if (nFinished_ + heldBack_.size() == plan_.files.size()) enterHeldBack();
}

void Ledger::enterHeldBack() {
  // A file's links include those of the files that it links to, so one pass is enough.
  for (FileResult& result : std::exchange(heldBack_, {})) {
    const auto keepFor = [&](const Dependent& other, const std::string& tie) {
      if (other.index && !failed_.contains(*other.index)) return;
      result.status = FileStatus::failed;
      result.exitStatus = kExitFailed;
      result.errors.push_back(other.name + tie + (other.index ? ", and is not safe" : ", and is in another shard"));
    };
    const auto [first, last] = plan_.linkedFrom.equal_range(result.index);
    for (auto link = first; link != last; ++link) keepFor(link->second, " links to it");
    for (const Dependent& other : plan_.withUnreadLinks) {
      if (result.status != FileStatus::failed) keepFor(other, " has links that cannot be read, so may lead to it");
    }
    enter(result);
  }
}

void Ledger::enter(const FileResult& result) {
  const PlannedFile& file = plan_.files.at(result.index);
  if (config::writesFiles(job_) && !job_.dryRun) removeParts(file.output);
  shareOfOpenFile_.erase(result.index);
  ++nFinished_;
  exitStatus_ = std::max(exitStatus_, result.exitStatus);
  summary_.add(file, result);
  if (report_) report_->add(file, result);
  if (reportForSupervisor_) reportForSupervisor_->add(file, result);
  if (result.status == FileStatus::failed) {
    for (const std::string& error : result.errors)
      console::error(job_.audit ? file.name() + ": is not safe to delete: " + error : error);
  } else if (showsProgress_) {
    console::line(std::string("[") + std::to_string(nFinished_) + "/" + std::to_string(plan_.files.size()) + "] " +
                  describeFile(job_, file, result));
  }
}

void Ledger::refresh() {
  if (hasEnded_) return;
  if (report_) report_->keepCurrent();
  if (showsProgress_ && clock_.seconds() >= nextShown_) showProgress();
}

void Ledger::showProgress() {
  auto files = static_cast<double>(nFinished_);
  for (const auto& [file, share] : shareOfOpenFile_) files += share;
  const double share = ratioOf(files, static_cast<double>(plan_.files.size()));
  const std::string label = percentText(share) + ", " + withCommas(nFinished_) + " of " +
                            counted(plan_.files.size(), "file") + ", " + withDecimals(clock_.seconds(), 0) + " s";
  if (supervisor::isListening()) {
    supervisor::tell("progress", label);
  } else if (console::showsBar()) {
    console::drawBar(share, label);
  } else {
    console::line("progress: " + label);
  }
  nextShown_ = clock_.seconds() + secondsBetweenUpdates();
}

void Ledger::endReport(const std::string& status) {
  hasEnded_ = true;
  console::hideBar();
  if (reportForSupervisor_) supervisor::tell("report", reportForSupervisor_->text(status));
  try {
    if (report_) report_->write(status);
  } catch (const Error& error) {
    console::error(error.what());
    exitStatus_ = std::max(exitStatus_, kExitFailed);
  }
}

int Ledger::finish() {
  // Again, since what another node left counts as abandoned only after a while.
  removeLeftoversOf(job_, plan_);
  endReport(exitStatus_ == kExitDone ? "done" : "failed");
  if (showsProgress_) console::block(summary_.text(job_, facts_, clock_.seconds()));
  return exitStatus_;
}

int Ledger::stop(int status) {
  if (hasEnded_) return exitStatus_;
  endReport(status == kExitStopped ? "stopped" : "failed");
  if (status == kExitStopped) {
    console::error("stopped by a signal after " + withCommas(nFinished_) + " of " +
                   counted(plan_.files.size(), "file") + "; run the same job again to go on");
  }
  return exitStatus_ == kExitWrongCall ? exitStatus_ : status;
}

}  // namespace tpczip::jobs
