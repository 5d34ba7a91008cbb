#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tpczip/jobs/machine.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// The one record of a job, however many ranks work on it: hands out the files, and reports what became of them.
class Ledger {
 public:
  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  virtual ~Ledger() = default;

  virtual std::optional<PlannedFile> take(unsigned rank, Demand demand) = 0;
  virtual void note(const FileProgress& progress) = 0;
  /// Takes the result of any step, and gives the files that have thereby ended.
  virtual std::vector<FileReport> record(const FileResult& ofStep) = 0;
  [[nodiscard]] virtual Progress progress() const = 0;

  /// Brings the report's file up to date, unless that would take more than a small part of the run's time.
  virtual void refresh() = 0;

  // Each ends the record. The report has no `files`: those were given as they ended.
  virtual Report finish() = 0;
  virtual Report breakOff(JobStatus status) = 0;
};

/// `Report::json` needs memory that grows with the job.
enum class WithJson : std::uint8_t { no, yes };

/// Clears away what killed runs left, and starts the report. `job` must outlive the ledger.
std::unique_ptr<Ledger> openLedger(const config::Job& job, Plan plan, RunFacts facts, WithJson withJson);

}  // namespace tpczip::jobs
