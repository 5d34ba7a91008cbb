#include "report/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "config/job_json.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

std::string safeToPrint(std::string_view text) { return printable(text); }

std::string jsonText(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', true, nlohmann::ordered_json::error_handler_t::replace);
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

}  // namespace tpczip::jobs
