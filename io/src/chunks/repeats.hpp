#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace tpczip::detail {

inline std::uint64_t wordAt(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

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
  static constexpr std::uint32_t kFarthest = 32768;  ///< Deflate's limit.

  /// Gives repeats in order, without overlaps, and valid until the next call. Runs of one byte are left out.
  std::span<const Repeat> find(std::span<const std::uint8_t> bytes);

 private:
  static constexpr unsigned kHashBits = 12;

  std::array<std::uint32_t, 1 << kHashBits> lastSeen_ = {};
  std::array<Repeat, 2048> found_ = {};  ///< As many as fit a chunk.
};

}  // namespace tpczip::detail
