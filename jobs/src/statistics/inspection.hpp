#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/header.hpp"
#include "tpczip/io.hpp"

namespace tpczip::jobs {

/// A dataset, a column, or two columns taken as one.
struct ColumnStatistics {
  std::string name;
  std::uint64_t count = 0;
  double entropyBits = 0;  ///< Of all its entries together.
  std::uint64_t storedBytes = 0;
};

/// A block of a CTF file's entry.
struct BlockStatistics {
  std::string name;
  std::string mode;
  std::uint64_t count = 0;
  std::uint64_t dictionaryBytes = 0;
  std::uint64_t dataBytes = 0;
  std::uint64_t literalBytes = 0;
};

/// What an archive spends on its CTF file, beside the columns.
struct RestorationStatistics {
  std::optional<std::uint64_t> originalBytes;  ///< Nothing if it cannot be restored.
  std::uint64_t recipeBytes = 0;
  std::uint64_t dictionaryBytes = 0;
  std::uint64_t restBytes = 0;
};

struct FrameStatistics {
  std::string name;
  FrameHeader header;  ///< A frame of a cluster file has only the field, the length, its tracks and input clusters.
  std::string encoding;
  bool verified = false;
  std::optional<Witnesses> witnesses;
  std::uint64_t overheadBytes = 0;  ///< Stored bytes that belong to no column.
  std::vector<ColumnStatistics> columns;
  std::vector<ColumnStatistics> pairs;
  // Only for an entry of a CTF file.
  std::vector<std::pair<std::string, std::uint64_t>> labels;
  std::vector<BlockStatistics> blocks;
};

/// What `inspect` has found in a file.
struct Inspection {
  std::string path;
  bool isCompressed = false;
  std::uint64_t bytes = 0;
  std::string writerVersion;
  std::optional<SourceRecord> source;
  std::vector<FrameStatistics> frames;
  bool isCtf = false;
  std::optional<RestorationStatistics> restoration;
};

/// Both are safe to print.
std::string inspectionJson(const Inspection& inspection);
std::string inspectionTables(const Inspection& inspection);

}  // namespace tpczip::jobs
