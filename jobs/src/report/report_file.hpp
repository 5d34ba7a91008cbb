#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "report/results.hpp"
#include "report/spool.hpp"
#include "tpczip/jobs/machine.hpp"

namespace tpczip::jobs {

/// The JSON report. Each write replaces the file as a whole.
class ReportFile {
 public:
  /// Writes the report of a job that has just begun, so that a path that cannot be written fails before any work.
  /// With an empty path, it serves only for `text`.
  ReportFile(config::Path path, const config::Job& job, const RunFacts& facts, std::size_t nFiles);

  void add(const PlannedFile& file, const FileResult& result);
  void addEstimate(const std::string& json);

  /// Writes what is new, unless that would take more than a small part of the run's time.
  void keepCurrent();

  /// The report of a job without a status says that it is running.
  void write(std::optional<JobStatus> status);

  [[nodiscard]] std::string text(std::optional<JobStatus> status) const;

 private:
  /// The JSON of one file and of its frames.
  struct Entry {
    Spool::Ticket file;
    Spool::Ticket frames;
  };

  void forEachPiece(std::optional<JobStatus> status, const std::function<void(const std::string&)>& put) const;

  config::Path path_;
  bool isStream_;
  bool isAudit_;
  std::string fixedPart_;
  std::size_t nFiles_;
  Spool spool_;
  std::map<std::size_t, Entry> entries_;
  Stopwatch clock_;
  bool isBehind_ = false;
  double nextWrite_ = 0;
};

}  // namespace tpczip::jobs
