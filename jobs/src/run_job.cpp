#include <algorithm>
#include <functional>
#include <utility>

#include "tpczip/io.hpp"
#include "tpczip/jobs.hpp"
#include "tpczip/jobs/ledger.hpp"
#include "tpczip/jobs/pipeline.hpp"

namespace tpczip::jobs {
namespace {

/// With one rank, nothing stands between the pipeline and the ledger.
class LedgerAsDispatcher : public Dispatcher {
 public:
  LedgerAsDispatcher(Ledger& ledger, const Listener& listener) : ledger_(ledger), listener_(listener) {}

  std::optional<PlannedFile> take(Demand demand) override { return ledger_.take(0, demand); }

  void note(const FileProgress& progress) override {
    ledger_.note(progress);
    tellProgress();
  }

  void record(const FileResult& result) override {
    for (FileReport& ended : ledger_.record(result)) {
      files_.push_back(std::move(ended));
      if (listener_.fileEnded) listener_.fileEnded(files_.back());
    }
    tellProgress();
  }

  void warn(const std::string& text) override {
    if (listener_.warn) listener_.warn(text);
  }

  bool isCancelled() override { return listener_.cancelled && listener_.cancelled(); }

  Report withFiles(Report report) {
    report.files = std::move(files_);
    std::ranges::sort(report.files, {}, [](const FileReport& ended) { return ended.file.index; });
    return report;
  }

 private:
  void tellProgress() {
    ledger_.refresh();
    if (listener_.progress) listener_.progress(ledger_.progress());
  }

  Ledger& ledger_;
  const Listener& listener_;
  std::vector<FileReport> files_;
};

}  // namespace

Report runJob(const config::Job& job, const Listener& listener) {
  config::checkJob(job);
  const NodeShare share = shareNode({Placement::ofThisProcess()}, 0, job.execution.threads.value_or(threadsOfKokkos()));
  const RunFacts facts{share.threads, shareGpus({findDevice(share, job.execution.memoryLimitGib)})};
  Plan plan = makePlan(job, [&](const config::Path& file) { return surveyFor(job, file); });
  if (listener.warn) std::ranges::for_each(plan.warnings, std::cref(listener.warn));
  const std::unique_ptr<Ledger> ledger = openLedger(job, std::move(plan), facts, WithJson::yes);
  LedgerAsDispatcher dispatcher(*ledger, listener);
  try {
    runPipeline(job, share, facts.ranks.front(), dispatcher);
  } catch (const Cancelled&) {
    return dispatcher.withFiles(ledger->breakOff(JobStatus::stopped));
  } catch (...) {
    ledger->breakOff(JobStatus::failed);
    throw;
  }
  return dispatcher.withFiles(ledger->finish());
}

}  // namespace tpczip::jobs
