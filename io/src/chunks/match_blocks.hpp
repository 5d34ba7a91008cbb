#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "chunks/deflate_stream.hpp"

namespace tpczip::detail {

/// How bytes differ from those before them.
struct Slope {
  explicit Slope(std::span<const std::uint8_t> bytes);

  bool climbs = false;   ///< As a plane of sorted numbers does.
  bool isSteep = false;  ///< Most bytes differ, so that matches are short.
};

/// Writes blocks of a deflate stream that have short matches, for planes that climb, as the second byte of the times
/// does in each row. Whether a match is found there is a toss of a coin, and the libraries lose most of their time on
/// branches that the processor guesses wrongly. This search treats bytes and matches alike, and seldom branches.
class MatchCoder {
 public:
  static constexpr unsigned kHashBits = 13;

  /// Whether the codes for a sample of 1 to 32 KiB take fewer bytes than `limit`. Noise is turned down at a glance.
  bool beats(std::span<const std::uint8_t> sample, std::size_t limit);

  /// Touches no more than the bytes would take as they are, and `BlockCode::kMostFrameBytes` for each 32 KiB.
  void write(std::span<const std::uint8_t> bytes, const Slope& slope, DeflateBits& bits);

 private:
  static constexpr std::size_t kBlockSteps = 32768;
  static constexpr std::size_t kStretch = 256;  ///< The places that `searchEachPlace` takes at once.

  /// A byte or a match.
  struct Step {
    std::uint16_t head;      ///< The byte, or 256 for the shortest match and more for longer ones.
    std::uint16_t distance;  ///< 0 for a byte.

    /// The byte, if the match is too short.
    static Step of(std::uint8_t byte, unsigned length, unsigned distance);
  };

  /// The steps of a block, and where it ends.
  struct Found {
    std::span<const Step> steps;
    std::size_t end;
  };

  void forget();
  bool hasManyMatches(std::span<const std::uint8_t> sample);
  Found search(std::span<const std::uint8_t> bytes, std::size_t start, const Slope& slope);
  // These add steps from `at` on, until the block is nearly full or the bytes nearly end.
  Step* searchEachPlace(std::span<const std::uint8_t> bytes, std::size_t& at, Step* step);
  Step* searchEachStep(std::span<const std::uint8_t> bytes, std::size_t& at, Step* step);
  static SymbolTally tallyOf(std::span<const Step> steps);
  static DeflateBits writeSteps(DeflateBits bits, std::span<const Step> steps, const BlockCode& code);

  // The low bits of the place where a few bytes, and where more of them, were last seen.
  std::array<std::uint16_t, 1 << kHashBits> seenShort_;
  std::array<std::uint16_t, 1 << kHashBits> seenLong_;
  std::array<Step, kBlockSteps + kStretch> steps_;
};

}  // namespace tpczip::detail
