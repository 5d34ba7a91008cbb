#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "tpczip/descriptor.hpp"
#include "tpczip/frame_sink.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// The job of the real task that an estimate tries on the sampled frames of this file.
config::Job jobOfTrial(const config::Job& estimate, const PlannedFile& file);

/// Counts the bytes and the processor time of a real task, whose output is a file in memory that has no name. So it
/// knows nothing of any format. The process must work on no other file meanwhile.
class Trial {
 public:
  /// `estimate` is the job as the user gave it, and must outlive the trial.
  explicit Trial(const config::Job& estimate) : estimate_(estimate) {}

  /// About what the output takes.
  static std::uint64_t memoryFor(const PlannedFile& file);

  /// Starts the clock, and gives the path for the output.
  config::Path start(const PlannedFile& file);
  /// For the sink's option `noteSampleOfRest`.
  std::function<void(const RestSample&)> takerOfRest() {
    return [this](const RestSample& rest) { rest_ = rest; };
  }
  /// That of an output with all frames, but with a made-up hash.
  [[nodiscard]] const SourceRecord& record() const { return record_; }

  // In this order.
  void noteOpened();
  void noteWritten(const std::string& frame);
  /// What each of its portions costs. Frees the output.
  [[nodiscard]] FileFindings finish(const PlannedFile& file);

 private:
  const config::Job& estimate_;
  Descriptor output_;
  SourceRecord record_;
  std::map<std::string, std::uint64_t> bytesOfFrames_;
  std::uint64_t bytesSoFar_ = 0;
  RestSample rest_;
  // Readings of the processor's clock.
  double started_ = 0;
  double opened_ = 0;
  double written_ = 0;
};

}  // namespace tpczip::jobs
