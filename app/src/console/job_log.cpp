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
      showsProgress_(!job.quiet && (job.dryRun || !config::printsItsResult(job.task))),
      nextShown_(console::showsBar() && !job.dryRun ? 0 : secondsBetweenUpdates()) {}

void JobLog::show(const jobs::FileReport& ended) {
  const auto& [file, result] = ended;
  ++nEnded_;
  console::block(job_.json ? result.findings.json : result.findings.tables);
  if (result.status == jobs::FileStatus::failed) {
    for (const std::string& error : result.errors)
      console::error(job_.audit ? file.name() + ": is not safe to delete: " + error : error);
  } else if (showsProgress_) {
    console::line(std::string("[") + std::to_string(nEnded_) + "/" + std::to_string(nFiles_) + "] " +
                  jobs::describeFile(job_, ended));
  }
}

void JobLog::show(const jobs::Progress& progress) {
  if (!showsProgress_ || progress.seconds < nextShown_) return;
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
}

}  // namespace tpczip::app
