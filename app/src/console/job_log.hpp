#pragma once

#include "tpczip/jobs/ledger.hpp"

namespace tpczip::app {

/// What rank 0 prints of a job. A program that starts this one with TPCZIP_SUPERVISED=1 is its supervisor: it also gets
/// the lines "progress: TEXT" and "report: JSON" on standard error.
class JobLog {
 public:
  static jobs::WithJson needsJson();

  /// `job` must outlive it.
  JobLog(const config::Job& job, std::size_t nFiles);

  void show(const jobs::FileReport& ended);
  /// Prints only now and then.
  void show(const jobs::Progress& progress);
  /// The end of a job, whether or not it was finished. Gives the exit status.
  static int end(const jobs::Report& report);
  void showSummary(const jobs::Report& report) const;

 private:
  void showFindings(const jobs::FileFindings& found) const;

  const config::Job& job_;
  std::size_t nFiles_;
  std::size_t nEnded_ = 0;
  bool showsProgress_;
  double nextShown_;
};

}  // namespace tpczip::app
