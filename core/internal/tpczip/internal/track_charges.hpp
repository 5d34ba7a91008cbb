#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// The mean and the standard deviation, over tracks, of the relative change of their dE/dx.
struct DedxChange {
  std::uint64_t tracks = 0;
  double bias = 0;
  double spread = 0;
};

/// The charges from which a frame's tracks get their dE/dx: the mean of the lowest 60% of qTot, over the stored hits
/// that the fit used, for `ok` tracks with at least 10 of those. The Python package has the same definition.
class TrackCharges {
 public:
  TrackCharges() = default;
  /// Takes the hits that survive the rejection of `settings`. Throws Error for a frame that `compress` refuses.
  TrackCharges(const HostFrame& original, const CompressionSettings& settings);

  /// What the truncation of `settings` does.
  [[nodiscard]] DedxChange changeUnder(const CompressionSettings& settings) const;

 private:
  std::vector<std::vector<std::uint16_t>> sortedCharges_;  ///< For each track with enough hits.
};

}  // namespace tpczip::detail
