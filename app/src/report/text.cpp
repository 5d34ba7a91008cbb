#include "report/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "config/job_json.hpp"

namespace tpczip::app {
namespace {

bool isHarmless(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool isControl = code < 0x20 || within(0x7F, 0x9F);
  const bool movesText = within(0x2028, 0x202E) || within(0x2066, 0x2069);
  return !isControl && !movesText && !within(0xD800, 0xDFFF) && code <= 0x10FFFF;
}

/// The bytes of the first character if it is valid and harmless, or else 0.
std::size_t harmlessPrefix(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length == 0) return isHarmless(first) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = first & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<char32_t, 3> kLeastOfLength{0x80, 0x800, 0x10000};
  return code >= kLeastOfLength[length - 2] && isHarmless(code) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = harmlessPrefix(text);
    safe += length != 0 ? std::string(text.substr(0, length)) : "\\x" + hexText(text[0] & 0xFF).substr(14);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string jsonText(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
}

std::string withCommas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

std::string counted(std::uint64_t number, const std::string& noun) {
  return withCommas(number) + " " + noun + (number == 1 ? "" : "s");
}

std::string withDecimals(double number, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << number;
  return text.str();
}

std::string shortestText(float number) { return nlohmann::ordered_json(config::shortestDouble(number)).dump(); }

std::string bytesText(std::uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array kUnits{" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  const int unit = (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
  return withDecimals(std::ldexp(static_cast<double>(bytes), -10 * unit), 1) + kUnits.at(unit - 1);
}

std::string hexText(std::uint64_t number) {
  std::ostringstream text;
  text << std::hex << std::setw(16) << std::setfill('0') << number;
  return text.str();
}

double ratioOf(double dividend, double divisor) { return divisor != 0 ? dividend / divisor : 0; }

std::string percentText(double share) { return withDecimals(100 * share, 1) + "%"; }

std::string tableText(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - cell.size(), ' ');
      text.append("  ").append(i == 0 ? cell + padding : padding + cell);
    }
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

}  // namespace tpczip::app
