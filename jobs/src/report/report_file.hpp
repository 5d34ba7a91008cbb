#pragma once

#include <functional>
#include <map>
#include <string>

#include "config/job.hpp"
#include "plan/plan.hpp"
#include "ranks/node_share.hpp"
#include "report/results.hpp"
#include "report/spool.hpp"

namespace tpczip::jobs {

/// How a job runs, as rank 0 sees it.
struct RunFacts {
  std::string backEnd;
  unsigned threads = 1;
  std::vector<RankDevice> ranks;
};

/// The JSON report. Each write replaces the file as a whole.
class ReportFile {
 public:
  /// Writes the report of a job that has just begun, so that a path that cannot be written fails before any work.
  /// With an empty path, it serves only for `text`.
  ReportFile(config::Path path, const config::Job& job, const RunFacts& facts, std::size_t nFiles);

  void add(const PlannedFile& file, const FileResult& result);

  /// Writes what is new, unless that would take more than a small part of the run's time.
  void keepCurrent();

  void write(const std::string& status);

  [[nodiscard]] std::string text(const std::string& status) const;

 private:
  /// The JSON of one file and of its frames.
  struct Entry {
    Spool::Ticket file;
    Spool::Ticket frames;
  };

  void forEachPiece(const std::string& status, const std::function<void(const std::string&)>& put) const;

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
