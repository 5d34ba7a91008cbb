#pragma once

#include <deque>
#include <map>

#include "report/results.hpp"

namespace tpczip::jobs {

/// Who gets which file or part next.
class WorkQueue {
 public:
  /// `files` must outlive it.
  WorkQueue(const std::vector<PlannedFile>& files, unsigned ranks);

  /// A busy rank, which only wants to read ahead, gets none of the last few: another may be idle sooner.
  std::optional<PlannedFile> take(unsigned rank, Demand demand);
  /// Takes the result of any step, and gives that of its file if that has ended. The first part that fails ends it.
  std::optional<FileResult> settle(FileResult result);
  /// The share of a file's parts that are done. Nothing unless it was cut.
  [[nodiscard]] std::optional<double> shareOfParts(std::size_t file) const;

 private:
  struct CutFile {
    std::size_t parts = 0;
    std::size_t partsLeft = 0;
    std::optional<FileResult> failure;
  };

  const std::vector<PlannedFile>& files_;
  std::vector<std::size_t> order_;
  std::vector<bool> rankHasBegun_;
  std::size_t next_;
  /// Parts and joins. They go before new files, so that few files have parts on the disk at a time.
  std::deque<PlannedFile> steps_;
  std::map<std::size_t, CutFile> cut_;
};

}  // namespace tpczip::jobs
