#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/internal/reference.hpp"

namespace tpczip::detail {

namespace reference {
inline constexpr std::uint8_t kFitRejectedBits = 0x60;
}

/// The clusters that must come back from a frame, worked out in plain serial code. Needs one bit a cluster.
class ExpectedClusters {
 public:
  /// `original` must outlive this. Throws Error for a frame or settings that `compress` must refuse.
  ExpectedClusters(const HostFrame& original, const CompressionSettings& settings);

  struct Indexed {
    Cluster cluster;
    std::uint32_t index;  ///< In the original.
  };
  /// Those of row `sector * kRows + row` that survive rejection, truncated and in canonical order, and then by index.
  [[nodiscard]] std::vector<Indexed> row(std::uint32_t sectorRow) const;
  [[nodiscard]] std::size_t countInRow(std::uint32_t sectorRow) const;

  [[nodiscard]] bool isRejected(std::size_t cluster) const { return rejected_[cluster]; }

  /// The values of qTot and qMax, among those clusters, that truncation cuts down to its largest.
  [[nodiscard]] std::uint64_t cappedValues() const;

 private:
  const HostFrame* original_;
  CompressionSettings settings_;
  std::vector<std::uint64_t> rowStart_;
  std::vector<bool> rejected_;
};

}  // namespace tpczip::detail
