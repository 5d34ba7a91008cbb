#pragma once

#include <array>
#include <bit>

#include "execution/integers.hpp"

namespace tpczip::detail {

/// For each set of 8 lanes, their numbers.
alignas(64) inline constexpr auto kLaneLists = [] {
  std::array<std::array<U32, 8>, 256> lists{};
  for (U32 lanes = 0; lanes < lists.size(); ++lanes) {
    for (U32 left = lanes, rank = 0; left != 0; left &= left - 1) lists[lanes][rank++] = std::countr_zero(left);
  }
  return lists;
}();

/// For each set of 8 lanes, the byte shuffle that spreads shorts over them, or that gathers the others' at the end.
template <bool kSpreads>
alignas(64) inline constexpr auto kShortShuffles = [] {
  std::array<std::array<U16, 8>, 256> shuffles{};
  for (U32 lanes = 0; lanes < 256; ++lanes) {
    U32 rank = kSpreads ? 0 : std::popcount(lanes);
    shuffles[lanes].fill(0x8080);
    for (U32 lane = 0; lane < 8; ++lane) {
      if (((lanes >> lane & 1) != 0) != kSpreads) continue;
      shuffles[lanes][kSpreads ? lane : rank] = static_cast<U16>(0x0100 + 0x0202 * (kSpreads ? rank : lane));
      ++rank;
    }
  }
  return shuffles;
}();

}  // namespace tpczip::detail
