#pragma once

#include <array>
#include <string>
#include <string_view>

#include "tpczip/config/job.hpp"
#include "tpczip/internal/setting_names.hpp"

namespace tpczip::config {

// The names that a job gives to the values of each enum, in the enum's order.

constexpr auto choicesOf(Task /*unused*/) {
  return std::to_array<std::string_view>({"compress", "decompress", "repack", "verify", "inspect", "simulate", "tune",
                                          "import", "export", "estimate", "skim"});
}
constexpr auto choicesOf(SortOrder /*unused*/) { return detail::kSortOrderNames; }
constexpr auto choicesOf(Rejection /*unused*/) { return detail::kRejectionNames; }
constexpr auto choicesOf(TrackModel /*unused*/) { return detail::kTrackModelNames; }
constexpr auto choicesOf(O2Variant /*unused*/) { return detail::kO2VariantNames; }
constexpr auto choicesOf(VariantChoice /*unused*/) {
  constexpr auto kNames = detail::kO2VariantNames;
  return std::to_array<std::string_view>({kNames[0], kNames[1], kNames[2], "auto"});
}
constexpr auto choicesOf(Kernels /*unused*/) { return std::to_array<std::string_view>({"auto", "host", "team"}); }
constexpr auto choicesOf(Encoding /*unused*/) { return detail::kEncodingNames; }
constexpr auto choicesOf(Format /*unused*/) { return std::to_array<std::string_view>({"auto", "ctf", "buffer"}); }
constexpr auto choicesOf(Decoder /*unused*/) { return std::to_array<std::string_view>({"parallel", "reference"}); }

template <class Enum>
std::string nameOf(Enum value) {
  return std::string(choicesOf(value).at(static_cast<std::size_t>(value)));
}

}  // namespace tpczip::config
