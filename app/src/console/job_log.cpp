#include "console/job_log.hpp"

#include <algorithm>

#include "console/console.hpp"
#include "exit_status.hpp"
#include "machine/environment.hpp"

namespace tpczip::app {
namespace {

bool isSupervised() { return countInEnvironment("TPCZIP_SUPERVISED") == 1U; }

void tellSupervisor(const std::string& kind, std::string text) {
  std::ranges::replace(text, '\n', ' ');
  console::aside(kind + ": " + text + "\n");
}

double secondsBetweenUpdates() {
  if (isSupervised()) return 1;
  return console::showsBar() ? 0.1 : 30;
}

}  // namespace

jobs::WithJson JobLog::needsJson() { return isSupervised() ? jobs::WithJson::yes : jobs::WithJson::no; }

JobLog::JobLog(const config::Job& job, std::size_t nFiles)
    : job_(job),
      nFiles_(nFiles),
      showsProgress_(!job.quiet && (job.dryRun || !(config::printsItsResult(job.task) || config::streams(job)))),
      nextShown_(console::showsBar() && !job.dryRun ? 0 : secondsBetweenUpdates()) {}

void JobLog::showFindings(const jobs::FileFindings& found) const {
  console::block(job_.json ? found.json : found.tables);
}

void JobLog::show(const jobs::FileReport& ended) {
  const auto& [file, result] = ended;
  ++nEnded_;
  if (job_.task != config::Task::estimate) showFindings(result.findings);
  if (result.status == jobs::FileStatus::failed) {
    for (const std::string& error : result.errors)
      console::error(job_.audit ? file.name() + ": is not safe to delete: " + error : error);
  } else if (showsProgress_) {
    console::line(std::string("[") + std::to_string(nEnded_) + "/" + std::to_string(nFiles_) + "] " +
                  jobs::describeFile(job_, ended));
  }
}

void JobLog::show(const jobs::Progress& progress) {
  // An estimate may take long, but its standard output is for its result alone.
  const bool showsAside = job_.task == config::Task::estimate && !job_.quiet && (isSupervised() || console::showsBar());
  if (!(showsProgress_ || showsAside) || progress.seconds < nextShown_) return;
  if (isSupervised()) {
    tellSupervisor("progress", progress.text());
  } else if (console::showsBar()) {
    console::drawBar(progress.share, progress.text());
  } else {
    console::line("progress: " + progress.text());
  }
  nextShown_ = progress.seconds + secondsBetweenUpdates();
}

int JobLog::end(const jobs::Report& report) {
  console::hideBar();
  if (isSupervised()) tellSupervisor("report", report.json);
  if (!report.error.empty()) console::error(report.error);
  if (report.status == jobs::JobStatus::stopped)
    console::error("stopped by a signal after " + report.progress.filesText() + "; run the same job again to go on");
  if (report.isWrongCall) return kExitWrongCall;
  if (report.status == jobs::JobStatus::stopped) return kExitStopped;
  return report.status == jobs::JobStatus::done ? kExitDone : kExitFailed;
}

void JobLog::showSummary(const jobs::Report& report) const {
  if (showsProgress_) console::block(report.summary);
  // A supervisor has it in the report.
  if (!job_.quiet || !isSupervised()) showFindings(report.estimate);
}

}  // namespace tpczip::app
