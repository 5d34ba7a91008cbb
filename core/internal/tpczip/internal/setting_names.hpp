#pragma once

#include <array>
#include <string_view>

// The names of settings in job files and in stored files, each list in the order of its enumeration.
namespace tpczip::detail {

inline constexpr std::array<std::string_view, 5> kSortOrderNames = {"time", "pad", "ztimepad", "zpadtime", "none"};
inline constexpr std::array<std::string_view, 3> kRejectionNames = {"none", "A", "B"};
inline constexpr std::array<std::string_view, 2> kTrackModelNames = {"helix", "o2"};
inline constexpr std::array<std::string_view, 3> kO2VariantNames = {"standard", "angles-2026", "no-clamps"};
inline constexpr std::array<std::string_view, 2> kEncodingNames = {"columns", "ans"};

}  // namespace tpczip::detail
