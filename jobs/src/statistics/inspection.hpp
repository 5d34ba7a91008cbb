#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/frame_source.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// A dataset, a column, or two columns taken as one.
struct ColumnStatistics {
  std::string name;
  std::uint64_t count = 0;
  double entropyBits = 0;  ///< Of all its entries together.
  std::uint64_t storedBytes = 0;
};

struct FrameStatistics {
  std::string name;
  FrameHeader header;  ///< A frame of a cluster file has only the field, the length, its tracks and input clusters.
  FrameLayout layout;
  bool verified = false;
  std::optional<Witnesses> witnesses;
  std::vector<ColumnStatistics> columns;
  std::vector<ColumnStatistics> pairs;
};

/// What `inspect` has found in a file.
struct Inspection {
  std::string path;
  std::uint64_t bytes = 0;
  SourceInfo file;
  std::optional<RestorationInfo> restoration;
  std::optional<std::uint64_t> windowsOfSkim;
  std::vector<FrameStatistics> frames;
};

FileFindings describeInspection(const Inspection& inspection);

}  // namespace tpczip::jobs
