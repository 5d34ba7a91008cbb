#include "tpczip/jobs/ledger.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "batch/parts.hpp"
#include "batch/work_queue.hpp"
#include "estimate/extrapolation.hpp"
#include "plan/write_gate.hpp"
#include "report/report_file.hpp"
#include "report/summary.hpp"
#include "report/text.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::jobs {
namespace {

class JobLedger : public Ledger {
 public:
  JobLedger(const config::Job& job, Plan plan, RunFacts facts, WithJson withJson)
      : job_(job),
        plan_(std::move(plan)),
        facts_(std::move(facts)),
        withJson_(withJson),
        queue_(plan_.files, static_cast<unsigned>(facts_.ranks.size())) {
    removeLeftovers();
    if (job.task == config::Task::estimate) extrapolation_.emplace(plan_.census);
    const config::Path path = job.dryRun ? config::Path() : plan_.report.value_or(config::Path());
    if (!path.empty() || withJson == WithJson::yes) reportFile_.emplace(path, job, facts_, plan_.files.size());
  }

  std::optional<PlannedFile> take(unsigned rank, Demand demand) override {
    // A trial reads the clock of its whole process.
    if (extrapolation_ && demand == Demand::readAhead) return std::nullopt;
    return queue_.take(rank, demand);
  }

  void note(const FileProgress& progress) override {
    shareOfOpenFile_[progress.index] = queue_.shareOfParts(progress.index).value_or(progress.share);
  }

  std::vector<FileReport> record(const FileResult& ofStep) override {
    std::optional<FileResult> result = queue_.settle(ofStep);
    if (!result) {
      note({ofStep.index, 0});
      return {};
    }
    std::vector<FileReport> ended;
    if (result->status == FileStatus::failed) failed_.insert(result->index);
    if (result->status != FileStatus::failed &&
        (plan_.linkedFrom.contains(result->index) || !plan_.withUnreadLinks.empty())) {
      heldBack_.push_back(std::move(*result));
    } else {
      ended.push_back(enter(std::move(*result)));
    }
    if (nEnded_ + heldBack_.size() != plan_.files.size()) return ended;
    // A file's links include those of the files that it links to, so one pass is enough.
    for (FileResult& held : std::exchange(heldBack_, {})) {
      failIfStillNeeded(held);
      ended.push_back(enter(std::move(held)));
    }
    return ended;
  }

  [[nodiscard]] Progress progress() const override {
    auto files = static_cast<double>(nEnded_);
    for (const auto& [file, share] : shareOfOpenFile_) files += share;
    return {nEnded_, plan_.files.size(), ratioOf(files, plan_.files.size()), clock_.seconds()};
  }

  void refresh() override {
    if (reportFile_) reportFile_->keepCurrent();
  }

  Report finish() override {
    // Again, since what another node left counts as abandoned only after a while.
    removeLeftovers();
    return breakOff(hasFailed_ ? JobStatus::failed : JobStatus::done);
  }

  Report breakOff(JobStatus status) override {
    Report report{.status = status, .isWrongCall = isWrongCall_, .progress = progress()};
    if (extrapolation_ && nEnded_ == plan_.files.size()) report.estimate = extrapolation_->findings();
    if (reportFile_ && !report.estimate.json.empty()) reportFile_->addEstimate(report.estimate.json);
    try {
      if (reportFile_) reportFile_->write(status);
    } catch (const Error& error) {
      report.error = error.what();
      if (status == JobStatus::done) report.status = JobStatus::failed;
    }
    if (withJson_ == WithJson::yes) report.json = reportFile_->text(report.status);
    report.summary = summary_.text(job_, facts_, clock_.seconds());
    return report;
  }

 private:
  void removeLeftovers() const {
    if (job_.dryRun || job_.audit) return;
    std::set<config::Path> folders;
    if (plan_.report && !isStream(*plan_.report)) folders.insert(plan_.report->parent_path());
    for (const PlannedFile& file : plan_.files) {
      if (!file.output.empty()) folders.insert(file.output.parent_path());
    }
    for (const config::Path& folder : folders) detail::removeLeftovers(folder);
  }

  void failIfStillNeeded(FileResult& result) const {
    const auto keepFor = [&](const Dependent& other, const std::string& tie) {
      if (other.index && !failed_.contains(*other.index)) return;
      result.status = FileStatus::failed;
      result.errors.push_back(other.name + tie + (other.index ? ", and is not safe" : ", and is in another shard"));
    };
    const auto [first, last] = plan_.linkedFrom.equal_range(result.index);
    for (auto link = first; link != last; ++link) keepFor(link->second, " links to it");
    for (const Dependent& other : plan_.withUnreadLinks) {
      if (result.status != FileStatus::failed) keepFor(other, " has links that cannot be read, so may lead to it");
    }
  }

  FileReport enter(FileResult result) {
    const PlannedFile& file = plan_.files.at(result.index);
    if (config::writesFiles(job_) && !job_.dryRun) removeParts(file.output);
    shareOfOpenFile_.erase(result.index);
    ++nEnded_;
    if (result.status == FileStatus::failed) {
      hasFailed_ = true;
      isWrongCall_ = isWrongCall_ || result.errorKind == ErrorKind::badArgument;
    }
    summary_.add(file, result);
    if (extrapolation_) extrapolation_->add(file, result);
    if (reportFile_) reportFile_->add(file, result);
    return {file, std::move(result)};
  }

  const config::Job& job_;
  Plan plan_;
  RunFacts facts_;
  WithJson withJson_;
  WorkQueue queue_;
  std::map<std::size_t, double> shareOfOpenFile_;
  std::vector<FileResult> heldBack_;  ///< Inputs that are safe to delete if all that link to them are.
  std::set<std::size_t> failed_;      ///< By a fault of their own.
  std::size_t nEnded_ = 0;
  bool hasFailed_ = false;
  bool isWrongCall_ = false;
  Stopwatch clock_;
  Summary summary_;
  std::optional<Extrapolation> extrapolation_;
  std::optional<ReportFile> reportFile_;
};

}  // namespace

std::unique_ptr<Ledger> openLedger(const config::Job& job, Plan plan, RunFacts facts, WithJson withJson) {
  return std::make_unique<JobLedger>(job, std::move(plan), std::move(facts), withJson);
}

}  // namespace tpczip::jobs
