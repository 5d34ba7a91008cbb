#include "plan/shards.hpp"

#include <algorithm>
#include <set>
#include <string>

namespace tpczip::jobs {
namespace {

std::string lastNumberIn(const std::string& text) {
  constexpr const char* kDigits = "0123456789";
  const std::string upToDigits = text.substr(0, text.find_last_of(kDigits) + 1);
  return upToDigits.substr(upToDigits.find_last_not_of(kDigits) + 1);
}

}  // namespace

std::vector<PlannedFile> filesOfShard(const std::vector<PlannedFile>& files, config::Shard shard) {
  // Each file, from the largest down, goes to the shard that has the least so far.
  std::set<std::pair<std::uint64_t, std::uint32_t>> loads;
  for (std::uint32_t i = 0; i < std::min<std::size_t>(shard.count, files.size()); ++i) loads.emplace(0, i);
  std::set<std::size_t> mine;
  for (const std::size_t file : largestFirst(files)) {
    const auto [load, lightest] = loads.extract(loads.begin()).value();
    loads.emplace(load + files[file].inputBytes + 1, lightest);
    if (lightest == shard.index) mine.insert(file);
  }
  std::vector<PlannedFile> chosen;
  chosen.reserve(mine.size());
  for (const std::size_t file : mine) chosen.push_back(files[file]);
  return chosen;
}

config::Path reportOfShard(const config::Path& report, config::Shard shard) {
  const std::string stem = report.stem();
  const std::string index = std::to_string(shard.index);
  if (lastNumberIn(stem) == index || !report.has_filename()) return report;
  return report.parent_path() /
         (stem + ".shard-" + index + "-of-" + std::to_string(shard.count) + report.extension().string());
}

}  // namespace tpczip::jobs
