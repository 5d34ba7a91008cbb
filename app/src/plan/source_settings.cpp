#include "plan/source_settings.hpp"

#include <nlohmann/json.hpp>

#include "config/choices.hpp"
#include "config/job_json.hpp"
#include "report/text.hpp"

namespace tpczip::app {
namespace {

constexpr const char* kSalvaged = "salvaged";

std::vector<std::string> sectionsOf(config::Task task) {
  switch (task) {
    case config::Task::compress:
      return {"compression", "storage", "o2"};
    case config::Task::decompress:
      return {"decompression", "o2"};
    case config::Task::simulate:
      return {"simulation"};
    case config::Task::importO2:
      return {"storage", "expect", "o2"};
    default:
      return {"storage"};
  }
}

/// A file may hold anything here. Settings are a flat object, and whatever lies deeper is dropped.
nlohmann::ordered_json parseSettings(const std::string& settings) {
  const auto isShallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 2; };
  nlohmann::ordered_json parsed = nlohmann::ordered_json::parse(settings, isShallow, false);
  return parsed.is_object() ? parsed : nlohmann::ordered_json::object();
}

}  // namespace

std::string sourceSettings(const config::Job& job) {
  const nlohmann::ordered_json all = config::toJson(job);
  nlohmann::ordered_json settings{{"task", all["task"]}};
  if (job.frames) settings["frames"] = all["frames"];
  for (const std::string& section : sectionsOf(job.task)) {
    const std::string prefix = section + ".";
    for (const auto& [key, value] : all[section].items()) {
      if (!value.is_null()) settings[prefix + key] = value;
    }
  }
  for (const char* key : {"compression.verify", "storage.deflate_level", "decompression.decoder",
                          "decompression.salvage", "o2.dictionary"}) {
    settings.erase(key);
  }
  // Left out where it is off, so that the record is the one that releases without the key write.
  if (!job.compression.findTracks) settings.erase("compression.find_tracks");
  return jsonText(settings);
}

bool isMadeBy(const std::string& settings, config::Task task) {
  return parseSettings(settings)["task"] == config::nameOf(task);
}

bool isSalvaged(const std::string& settings) { return parseSettings(settings).contains(kSalvaged); }

std::string markSalvaged(const std::string& settings) {
  nlohmann::ordered_json marked = parseSettings(settings);
  marked[kSalvaged] = true;
  return jsonText(marked);
}

std::optional<std::string> differenceInSettings(const std::string& recorded, const config::Job& job) {
  config::Job defaults;
  defaults.task = job.task;
  nlohmann::json before = parseSettings(sourceSettings(defaults));
  before["task"] = nullptr;
  before.update(nlohmann::json(parseSettings(recorded)));
  if (before.contains(kSalvaged)) return "holds only what was salvaged from a damaged input";
  const nlohmann::json now = parseSettings(sourceSettings(job));
  const auto differenceIn = [&](const std::string& key) -> std::optional<std::string> {
    const auto then = before.value(key, nlohmann::json());
    const auto asked = now.value(key, nlohmann::json());
    if (then == asked) return std::nullopt;
    return "was made with other settings (" + key + " " + jsonText(then) + ", now " + jsonText(asked) + ")";
  };
  if (auto difference = differenceIn("task")) return difference;
  for (const nlohmann::json* keys : {&now, &std::as_const(before)}) {
    for (const auto& item : keys->items()) {
      if (auto difference = differenceIn(item.key())) return difference;
    }
  }
  return std::nullopt;
}

}  // namespace tpczip::app
