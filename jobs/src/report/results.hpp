#pragma once

#include <chrono>

#include "plan/plan.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

inline FileResult resultFor(const PlannedFile& file, unsigned rank) {
  FileResult result;
  result.index = file.index;
  result.step = file.step;
  result.part = file.part.path;
  result.o2Variant = file.o2Variant;
  result.rank = rank;
  return result;
}

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Runs `action` and adds its time to `seconds`.
template <class Action>
void timed(double& seconds, const Action& action) {
  const Stopwatch watch;
  action();
  seconds += watch.seconds();
}

}  // namespace tpczip::jobs
