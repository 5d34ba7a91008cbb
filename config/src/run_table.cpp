#include "run_table.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

#include "config/keys.hpp"
#include "text.hpp"

namespace tpczip::config {
namespace {

bool takePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool takeRun(std::string_view& text, std::uint64_t& run) {
  const char* const begin = text.data();
  const auto [end, error] = std::from_chars(begin, begin + text.size(), run);
  text.remove_prefix(end - begin);
  return error == std::errc{};
}

}  // namespace

std::string RunRow::name() const {
  return std::to_string(firstRun) + (lastRun == firstRun ? "" : ".." + std::to_string(lastRun));
}

Expectations conditionsOfRun(const std::vector<RunRow>& rows, std::uint64_t run) {
  const auto row =
      std::ranges::find_if(rows, [&](const RunRow& each) { return each.firstRun <= run && run <= each.lastRun; });
  return row == rows.end() ? Expectations{} : row->values;
}

std::optional<RunKey> runKeyOf(std::string_view key) {
  if (!takePrefix(key, kRunTable) || !takePrefix(key, ".")) return std::nullopt;
  const std::string_view typed = key;
  RunKey named;
  RunRow& row = named.row;
  bool isRow = takeRun(key, row.firstRun);
  row.lastRun = row.firstRun;
  if (takePrefix(key, "..")) isRow = isRow && takeRun(key, row.lastRun) && row.firstRun <= row.lastRun;
  const bool isRowItself = key.empty();
  if (!isRow || !(isRowItself || takePrefix(key, "."))) {
    failJob(std::string(kRunTable) +
            ": expected a run such as \"529397\", or a range such as \"529397..529418\", found " + inQuotes(typed));
  }
  named.column = key;
  bool isKnown = isRowItself;
  forEachCondition(row.values,
                   [&](std::string_view name, auto& /*member*/, Bounds) { isKnown = isKnown || name == key; });
  if (isKnown) return named;
  failJob(std::string(kRunTable) + "." + row.name() + ": unknown key " + inQuotes(key) +
          "; a run has \"solenoid_bz\" and \"max_time_bin\"");
}

RunRow& rowFor(const RunRow& named, Job& job) {
  std::vector<RunRow>& rows = job.runs ? *job.runs : job.runs.emplace();
  const auto row = std::ranges::find_if(
      rows, [&](const RunRow& each) { return each.firstRun <= named.lastRun && named.firstRun <= each.lastRun; });
  if (row == rows.end()) return rows.emplace_back(named);
  if (row->name() != named.name()) failJob("overlaps with the row " + inQuotes(row->name()));
  return *row;
}

}  // namespace tpczip::config
