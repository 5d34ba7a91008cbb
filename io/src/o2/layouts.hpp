#pragma once

#include <array>
#include <cstdint>

#include "tpczip/header.hpp"

// O2's structures, as they lie in memory.

namespace tpczip::detail {

inline constexpr std::uint32_t kO2TimeBits = 24;
inline constexpr std::uint64_t kO2CountBytes = kSectorRows * sizeof(std::uint32_t);
/// What O2 stores for a field or a frame length that it does not know.
inline constexpr std::int32_t kO2Unknown = -1000000;
inline constexpr std::uint64_t kO2ColumnAlignment = 64;
/// How many records are converted at once.
inline constexpr std::size_t kO2BlockRecords = std::size_t{1} << 15;

struct O2Cluster {
  std::uint32_t timeAndFlags;
  std::uint16_t pad;
  std::uint8_t sigmaTime;
  std::uint8_t sigmaPad;
  std::uint16_t qMax;
  std::uint16_t qTot;
};
static_assert(sizeof(O2Cluster) == 12);

struct O2Counters {
  std::uint32_t nTracks;
  std::uint32_t nAttachedClusters;
  std::uint32_t nUnattachedClusters;
  std::uint32_t nAttachedClustersReduced;
  std::uint32_t nSliceRows;
  std::uint8_t nCompressionModes;
  std::array<std::uint8_t, 3> padding;
  float solenoidBz;
  std::int32_t maxTimeBin;

  /// For a frame that it failed to process, O2 sends zeros alone. They say nothing of the field or the frame's length.
  [[nodiscard]] bool isBlank() const {
    return nSliceRows == 0 && nAttachedClusters == 0 && nCompressionModes == 0 && solenoidBz == 0 && maxTimeBin == 0;
  }
};

/// Checks the counters. The header has O2's standard model, no digest, and the field and length as they are stored.
FrameHeader headerOf(const O2Counters& counters);
/// The other way, for a frame that stores so many rows.
O2Counters countersOf(const FrameHeader& header, std::uint32_t rows);

struct O2CompressedHeader : O2Counters {
  std::array<std::uint64_t, 23> offsets;  ///< In the order of forEachColumn.
  std::uint64_t totalDataSize;
  std::uint64_t ptrForward;
};
static_assert(sizeof(O2CompressedHeader) == 232);

}  // namespace tpczip::detail
