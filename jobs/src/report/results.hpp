#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>
#include "plan/plan.hpp"
#include "tpczip/header.hpp"

namespace tpczip::jobs {

struct ClusterCounts {
  std::uint64_t input = 0;
  std::uint64_t attached = 0;
  std::uint64_t unattached = 0;
  std::uint64_t rejected = 0;
  std::uint64_t filtered = 0;
  std::uint64_t lost = 0;  ///< By O2's track model, as are the next.
  std::uint64_t clamped = 0;
  std::uint64_t cappedValues = 0;

  ClusterCounts& operator+=(const ClusterCounts& other) {
    using Self = ClusterCounts;
    for (const auto count : {&Self::input, &Self::attached, &Self::unattached, &Self::rejected, &Self::filtered,
                             &Self::lost, &Self::clamped, &Self::cappedValues}) {
      this->*count += other.*count;
    }
    return *this;
  }
};

struct StageSeconds {
  double read = 0;
  double transform = 0;  ///< Between clusters and columns, both in host memory.
  double coding = 0;     ///< Deflate or ANS of the compressed columns.
  double verify = 0;     ///< Decoding that is only a check.
  double write = 0;
  std::map<std::string, double> kernels;
};

struct FrameResult {
  std::string name;
  std::string digest;      ///< Empty for a frame that is not compressed, and so is the next.
  std::string truncation;  ///< What was truncated, in words.
  ClusterCounts clusters;
  std::uint64_t foundTracks = 0;
  std::string o2Variant;  ///< Empty without O2's track model.
  std::optional<Witnesses> witnesses;
  StageSeconds seconds;
  unsigned rank = 0;
  unsigned queue = 0;  ///< Which of the rank's queues of kernels coded it.
};

enum class FileStatus : std::uint8_t { done, skipped, failed, planned };

struct FileResult {
  std::size_t index = 0;  ///< In the plan.
  Step step = Step::file;
  config::Path part;                          ///< For that step.
  O2Variant o2Variant = O2Variant::standard;  ///< For an input that is one of O2's files.
  FileStatus status = FileStatus::done;
  std::vector<std::string> errors;  ///< A check names every bad frame.
  int exitStatus = 0;
  std::uint64_t bytes = 0;  ///< Of the output.
  bool verified = false;    ///< By this job.
  bool verifiedWhenWritten = false;
  unsigned rank = 0;
  std::uint64_t nFrames = 0;
  std::uint64_t memoryBytes = 0;         ///< What its largest frame needs.
  std::uint64_t overlapMemoryBytes = 0;  ///< The same with overlap.
  std::vector<std::string> warnings;
  std::vector<FrameResult> frames;
  std::vector<std::string> missingFrames;  ///< Those that a salvage left out.
  std::set<std::string> notKept;           ///< For an audit: the format's standing exceptions that apply, in words.
  std::vector<Part> parts;                 ///< If the file was cut, in which case it has not ended.
};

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
