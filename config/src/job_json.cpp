#include "config/job_json.hpp"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "config/choices.hpp"
#include "config/keys.hpp"

namespace tpczip::config {
namespace {

using Json = nlohmann::ordered_json;

template <class Type>
Json jsonOf(const Type& value) {
  if constexpr (std::is_enum_v<Type>) {
    return nameOf(value);
  } else {
    return value;
  }
}

Json jsonOf(Overwrite value) { return value == Overwrite::stale ? Json("stale") : Json(value == Overwrite::yes); }
Json jsonOf(float value) { return shortestDouble(value); }
Json jsonOf(const Path& path) { return (path == "-" ? path : std::filesystem::absolute(path)).string(); }
Json jsonOf(const Shard& shard) { return std::to_string(shard.index) + "/" + std::to_string(shard.count); }

template <class Item>
Json jsonOf(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(jsonOf(item));
  return list;
}

Json jsonOf(const std::vector<RunRow>& rows) {
  Json table = Json::object();
  for (const RunRow& row : rows) {
    Json& values = table[row.name()];
    forEachCondition(row.values, [&](const char* name, const auto& value, Bounds) {
      values[name] = value ? jsonOf(*value) : Json();
    });
  }
  return table;
}

template <class Type>
Json jsonOf(const std::optional<Type>& value) {
  return value ? jsonOf(*value) : Json();
}

}  // namespace

double shortestDouble(float value) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  double result = value;
  std::from_chars(digits.data(), end, result);
  return result;
}

nlohmann::ordered_json valuesByKey(const Job& job) {
  Json values;
  forEachKey(job, [&](const char* key, const auto& member, Bounds) { values[key] = jsonOf(member); });
  return values;
}

nlohmann::ordered_json toJson(const Job& job) {
  const Json values = valuesByKey(job);
  Json json;
  for (const auto& [key, value] : values.items()) {
    const std::size_t dot = key.find('.');
    (dot == std::string::npos ? json[key] : json[key.substr(0, dot)][key.substr(dot + 1)]) = value;
  }
  return json;
}

}  // namespace tpczip::config
