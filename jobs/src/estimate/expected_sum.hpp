#pragma once

#include <optional>
#include <vector>

#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {

struct Observation {
  Portion portion;
  double value;
};

struct ExpectedSum {
  double value = 0;
  double margin = 0;  ///< Half the width of an interval that holds the true sum with 95% confidence.
};

inline constexpr double kNormalQuantile = 1.96;

/// The sum of a value over all portions: those that were certain to be observed, and those in `leftToChance`. Nothing
/// if there are some of the second kind, but none was observed.
std::optional<ExpectedSum> expectedSum(const std::vector<Observation>& sample, const Totals& leftToChance);

}  // namespace tpczip::jobs
