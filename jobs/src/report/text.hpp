#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tpczip/internal/counting_words.hpp"
#include "tpczip/internal/printable.hpp"

namespace tpczip::jobs {

using detail::counted;
using detail::joined;
using detail::printable;
using detail::withCommas;

/// What the ratios of compression are taken against.
inline constexpr std::uint64_t kBytesOfRawCluster = 12;

/// In ASCII, so it is safe on a terminal. Bytes that are not UTF-8 become U+FFFD. On one line without `indent`.
std::string jsonText(const nlohmann::ordered_json& json, int indent = -1);

std::string withDecimals(double number, int decimals);
/// The fewest digits that read back as `number`.
std::string shortestText(float number);
std::string bytesText(std::uint64_t bytes);
std::string hexText(std::uint64_t number);

/// 0 where the divisor is, so that an empty frame gives no NaN.
template <class Dividend, class Divisor>
double ratioOf(Dividend dividend, Divisor divisor) {
  return divisor != 0 ? static_cast<double>(dividend) / static_cast<double>(divisor) : 0;
}
std::string percentText(double share);

/// Aligns the first column left and the others right.
std::string tableText(const std::vector<std::vector<std::string>>& rows);

}  // namespace tpczip::jobs
