#pragma once

#include <map>
#include <set>
#include <string>

#include "tpczip/jobs/machine.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// The totals that end a run.
class Summary {
 public:
  void add(const PlannedFile& file, const FileResult& result);

  [[nodiscard]] std::string text(const config::Job& job, const RunFacts& facts, double seconds) const;

 private:
  [[nodiscard]] std::string filesText(bool isAudit) const;
  [[nodiscard]] std::string memoryText(const config::Job& job, const MemoryLimit& limit) const;
  [[nodiscard]] std::string lossText() const;
  [[nodiscard]] std::string skimText() const;
  [[nodiscard]] std::string sizeText() const;
  [[nodiscard]] std::string outputText() const;

  std::map<FileStatus, std::uint64_t> files_;
  std::uint64_t frames_ = 0;
  std::set<std::string> notKept_;
  std::uint64_t bytes_ = 0;
  std::uint64_t outputBytes_ = 0;  ///< Skipped files count here too, and in the next.
  std::uint64_t inputBytes_ = 0;   ///< Of the files that have an output.
  std::uint64_t memoryBytes_ = 0;
  std::uint64_t overlapMemoryBytes_ = 0;
  ClusterCounts clusters_;
  std::uint64_t foundTracks_ = 0;
  std::uint64_t framesWithoutTracks_ = 0;  ///< Among those with clusters.
  std::set<std::string> truncations_;
  SkimResult skim_;  ///< With the skipped files.
};

}  // namespace tpczip::jobs
