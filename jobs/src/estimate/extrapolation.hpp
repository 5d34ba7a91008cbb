#pragma once

#include <set>
#include <vector>

#include "estimate/expected_sum.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// Goes from the trials of an estimate to all files of its census.
class Extrapolation {
 public:
  /// `census` must outlive it.
  explicit Extrapolation(const std::vector<CountedInput>& census) : census_(census) {}

  void add(const PlannedFile& file, const FileResult& result);
  /// For the files of which no trial has failed. Empty if the others' trials say nothing about them.
  [[nodiscard]] FileFindings findings() const;

 private:
  struct Tried {
    config::Path input;
    Portion portion;
    double outputBytes;
    double coreSeconds;
    double variance;  ///< Of its bytes, if those are themselves from a sample.
  };

  [[nodiscard]] std::vector<Observation> observed(const std::vector<Tried>& tried, double Tried::* value) const;

  const std::vector<CountedInput>& census_;
  std::vector<Tried> frames_;
  std::vector<Tried> rests_;
  std::set<config::Path> failed_;
};

}  // namespace tpczip::jobs
