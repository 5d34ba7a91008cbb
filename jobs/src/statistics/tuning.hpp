#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tpczip/config/job.hpp"
#include "tpczip/internal/track_charges.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// The mean and the root mean square of (truncated - true) / true, over the stored clusters.
struct TruncationError {
  double bias = 0;
  double rms = 0;
};

inline constexpr std::array kTruncatedFields{"qTot", "qMax", "sigmaPad", "sigmaTime"};

struct TunePoint {
  CompressionSettings settings;
  std::uint64_t bytes = 0;  ///< With the encoding `ans`.
  std::uint64_t rejected = 0;
  std::array<TruncationError, kTruncatedFields.size()> errors{};
  detail::DedxChange dedx{};
};

struct TunedFrame {
  std::string name;
  std::uint64_t clusters = 0;
  std::vector<TunePoint> points;
};

/// Every combination of the job's grid. Those with the same rejection and cut follow each other.
std::vector<CompressionSettings> gridOf(const config::Job& job);

FileFindings describeTuning(const std::string& path, const std::vector<TunedFrame>& frames);

}  // namespace tpczip::jobs
