#include <algorithm>
#include <numeric>
#include <utility>

#include "config/keys.hpp"
#include "run_table.hpp"
#include "text.hpp"
#include "values.hpp"

namespace tpczip::config {
namespace {

/// Every key and section.
const std::vector<std::string>& knownNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> found;
    const Job job;
    forEachKey(job, [&](std::string_view key, const auto&, Bounds) {
      const std::string_view section = key.substr(0, key.find('.'));
      if (section != key && std::ranges::find(found, section) == found.end()) found.emplace_back(section);
      found.emplace_back(key);
    });
    return found;
  }();
  return names;
}

std::size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(costs[i], std::min({replaced, costs[i] + 1, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

std::string_view lastPart(std::string_view key) { return key.substr(key.rfind('.') + 1); }

/// A key that is spelt right but sits in the wrong section counts as near.
std::string nearestName(const std::string& key) {
  const std::string typed = lowerCase(std::string_view(key).substr(0, 100));
  return std::ranges::min(knownNames(), {}, [&](const std::string& name) {
    const std::size_t whole = editDistance(typed, name);
    return std::pair(std::min(whole, editDistance(lastPart(typed), lastPart(name)) + 1), whole);
  });
}

}  // namespace

bool isSection(const std::string& key) {
  if (key == kRunTable) return true;
  if (const std::optional<RunKey> inTable = runKeyOf(key)) return inTable->column.empty();
  return std::ranges::any_of(knownNames(), [&](const std::string& name) { return name.starts_with(key + "."); });
}

void checkKeyIsKnown(const std::string& key) {
  if (std::ranges::find(knownNames(), key) != knownNames().end() || runKeyOf(key)) return;
  failJob("unknown key " + inQuotes(key) + "; did you mean " + inQuotes(nearestName(key)) + "?");
}

}  // namespace tpczip::config
