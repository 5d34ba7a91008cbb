#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "report/summary.hpp"

namespace tpczip::app {

/// Rank 0's record of a job: hands out the files, and shows and reports what became of them. Any thread may call it.
class Ledger {
 public:
  /// Clears away what killed runs left, and starts the report. `job` must outlive it.
  Ledger(const config::Job& job, Plan plan, RunFacts facts);

  /// The next file for a rank. A busy rank, which only wants to read ahead, gets none of the last few: another may be
  /// idle sooner. So only an idle rank's empty answer means the end.
  std::optional<PlannedFile> take(unsigned rank, bool isIdle);

  void noteProgress(std::size_t file, double share);
  void record(const FileResult& result);

  /// Brings the bar, the log and the report up to date.
  void refresh();

  /// Each ends the job's record. `finish` gives the exit status.
  int finish();
  int stop(int status);

 private:
  void showProgress();
  void endReport(const std::string& status);

  std::mutex mutex_;
  const config::Job& job_;
  Plan plan_;
  RunFacts facts_;
  bool showsProgress_;
  std::vector<std::size_t> order_;
  std::vector<bool> rankHasBegun_;
  std::size_t next_;
  std::map<std::size_t, double> shareOfOpenFile_;
  std::size_t nFinished_ = 0;
  double nextShown_;
  int exitStatus_ = 0;
  bool hasEnded_ = false;
  Stopwatch clock_;
  Summary summary_;
  std::optional<ReportFile> report_;
};

}  // namespace tpczip::app
