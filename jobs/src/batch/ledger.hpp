#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "batch/work_queue.hpp"
#include "report/summary.hpp"

namespace tpczip::jobs {

/// Rank 0's record of a job: hands out the files, and shows and reports what became of them.
class Ledger {
 public:
  /// Clears away what killed runs left, and starts the report. `job` must outlive it.
  Ledger(const config::Job& job, Plan plan, RunFacts facts);

  std::optional<PlannedFile> take(unsigned rank, bool isIdle) { return queue_.take(rank, isIdle); }
  [[nodiscard]] bool hasAllResults() const { return nFinished_ == plan_.files.size(); }
  void noteProgress(std::size_t file, double share);
  void record(const FileResult& ofStep);

  /// Brings the bar, the log and the report up to date.
  void refresh();

  /// Each ends the job's record. `finish` gives the exit status.
  int finish();
  int stop(int status);

 private:
  void enter(const FileResult& result);
  void enterHeldBack();
  void showProgress();
  void endReport(const std::string& status);

  const config::Job& job_;
  Plan plan_;
  RunFacts facts_;
  bool showsProgress_;
  WorkQueue queue_;
  std::map<std::size_t, double> shareOfOpenFile_;
  std::vector<FileResult> heldBack_;  ///< Inputs that are safe to delete if all that link to them are.
  std::set<std::size_t> failed_;
  std::size_t nFinished_ = 0;
  double nextShown_;
  int exitStatus_ = 0;
  bool hasEnded_ = false;
  Stopwatch clock_;
  Summary summary_;
  std::optional<ReportFile> report_;
  std::optional<ReportFile> reportForSupervisor_;
};

}  // namespace tpczip::jobs
