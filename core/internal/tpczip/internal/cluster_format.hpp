#pragma once

#include <cstdint>

// The range of a cluster's time and the parts of its attachment word, as docs/specs/cluster-file.md defines them.
namespace tpczip::detail {

inline constexpr std::uint32_t kTimeLimit = std::uint32_t{1} << 24;
inline constexpr std::uint32_t kTimeMask = kTimeLimit - 1;

inline constexpr std::uint32_t kWordOwner = 0x03FFFFFF;
inline constexpr std::uint32_t kWordAttached = 0x40000000;
inline constexpr std::uint32_t kWordGood = 0x20000000;
inline constexpr std::uint32_t kWordGoodLeg = 0x10000000;
inline constexpr std::uint32_t kWordTube = 0x08000000;
inline constexpr std::uint32_t kWordHighInclination = 0x04000000;

}  // namespace tpczip::detail
