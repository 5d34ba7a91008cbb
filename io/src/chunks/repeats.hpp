#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace tpczip::detail {

/// Bytes that equal those `distance` before them.
struct Repeat {
  std::uint32_t start;
  std::uint32_t length;
  std::uint32_t distance;
};

/// Finds the long repeats of regular data, such as a pulser's. It looks ever more seldom while it finds none, so noise
/// costs next to nothing.
class RepeatFinder {
 public:
  /// Gives repeats in order, without overlaps, and valid until the next call. Runs of one byte are left out, unless
  /// one fills all.
  std::span<const Repeat> find(std::span<const std::uint8_t> bytes);

 private:
  static constexpr unsigned kHashBits = 12;

  std::array<std::uint32_t, 1 << kHashBits> lastSeen_ = {};
  std::array<Repeat, 2048> found_ = {};  ///< As many as fit a chunk.
};

/// Gives the number of bytes outside the repeats. If they are enough, it fills `sample` with the middle ones.
std::size_t sampleBetween(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats,
                          std::span<std::uint8_t> sample);

}  // namespace tpczip::detail
