#include "plan/source_settings.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string_view>

#include "config/choices.hpp"
#include "config/idle_keys.hpp"
#include "config/job_json.hpp"
#include "plan/lacking_flags.hpp"
#include "report/text.hpp"
#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {
namespace {

constexpr const char* kSalvaged = "salvaged";

/// They say what to work on, where the results go and how the work is done. `o2.dictionary` is among them since a CTF
/// file names its dictionary itself, and no other decodes it. `drop_unplaced` only lifts a refusal. What an output has
/// of `o2.runs` is in its frames, and the other rows must not make it stale. Of `windows`, the contents count and
/// not the path.
constexpr auto kKeysOfTheRun =
    std::to_array<std::string_view>({"input", "input_list", "output", "input_root", "overwrite", "salvage",
                                     "drop_unplaced", "audit", "report", "against", "shard", "dry_run", "quiet", "json",
                                     "execution.", "decompression.decoder", "o2.dictionary", "o2.runs", "windows"});

/// Every key that the task uses is recorded unless it is named here, so one that is added later cannot be forgotten.
bool mayChangeOutput(const std::string& key, config::Task task) {
  using config::Task;
  const auto is = [&](std::string_view name) { return name.ends_with('.') ? key.starts_with(name) : key == name; };
  if (std::ranges::any_of(kKeysOfTheRun, is)) return false;
  const bool takesO2sFiles = task == Task::importO2 || task == Task::skim;
  if (is("compression.verify") && takesO2sFiles) return false;          // They always verify.
  if (is("expect.")) return task == Task::decompress || takesO2sFiles;  // The others only check these.
  // A record has these three even where they are idle.
  return is("frames") || is("fill_unwritten") || is("not_per_cluster") || config::isUsedByTask(key, task);
}

/// Whether two values of a key, which differ, give the same data all the same.
bool giveTheSameData(const std::string& key, const nlohmann::json& then, const nlohmann::json& asked) {
  // The frames of an output that is done are held to the job's expectations anyway.
  if (key.starts_with("expect.")) return then.is_null() || asked.is_null();
  // These only lift a refusal.
  if (key == "fill_unwritten") return then.is_null();
  return key == "not_per_cluster" || key == "storage.deflate_level" || key == "compression.verify";
}

/// A file may hold anything here. Settings are a flat object, and whatever lies deeper is dropped.
nlohmann::ordered_json parseSettings(const std::string& settings) {
  const auto isShallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 2; };
  nlohmann::ordered_json parsed = nlohmann::ordered_json::parse(settings, isShallow, false);
  return parsed.is_object() ? parsed : nlohmann::ordered_json::object();
}

}  // namespace

std::string sourceSettings(const config::Job& job) {
  const nlohmann::ordered_json all = config::valuesByKey(job);
  nlohmann::ordered_json settings;
  for (const auto& [key, value] : all.items()) {
    if (!value.is_null() && mayChangeOutput(key, job.task)) settings[key] = value;
  }
  // Left out where it is off, so that the record is the one that releases without the key write.
  if (!job.compression.findTracks) settings.erase("compression.find_tracks");
  if (!job.fillUnwritten) settings.erase("fill_unwritten");
  if (job.task == config::Task::compress) settings["o2.variant"] = config::nameOf(job.compression.o2Variant);
  if (job.windowList)
    settings["windows"] =
        counted(job.windowList->windows.size(), "window") + " with the hash " + hexText(job.windowList->hash);
  return jsonText(settings);
}

std::uint64_t fingerprintOf(const config::Job& job) {
  nlohmann::ordered_json keys = config::toJson(job);
  keys["execution"] = job.execution.partClusters;
  return std::hash<nlohmann::ordered_json>{}(keys);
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

std::optional<std::string> differenceInSettings(const std::string& recorded, const config::Job& job,
                                                const std::function<bool()>& standardWillDo) {
  config::Job defaults;
  defaults.task = job.task;
  defaults.compression = kLossy;                         // A record never passes for lossless by saying nothing.
  defaults.o2Variant = config::VariantChoice::standard;  // The only one before there was a key for it.
  if (job.task == config::Task::skim) defaults.storage.encoding.reset();  // A CTF file has none.
  nlohmann::json before = parseSettings(sourceSettings(defaults));
  before["task"] = nullptr;
  before.update(nlohmann::json(parseSettings(recorded)));
  if (before.contains(kSalvaged)) return "holds only what was salvaged from a damaged input";
  const nlohmann::json now = parseSettings(sourceSettings(job));
  // What passed as exact will do for a job that accepts more.
  if (now.value("o2.accept_inexact", false)) before["o2.accept_inexact"] = true;
  const auto then = [&](const std::string& key) { return before.value(key, nlohmann::json()); };
  const auto asked = [&](const std::string& key) { return now.value(key, nlohmann::json()); };
  const auto differenceIn = [&](const std::string& key) {
    return "was made with other settings (" + key + " " + jsonText(then(key)) + ", now " + jsonText(asked(key)) + ")";
  };
  if (then("task") != asked("task")) return differenceIn("task");
  if (asked("o2.variant") == "auto" && then("o2.variant") == "standard" && standardWillDo())
    before["o2.variant"] = "auto";
  nlohmann::json ofEither = before;
  ofEither.update(now);
  for (const auto& [key, value] : ofEither.items()) {
    if (then(key) != asked(key) && !giveTheSameData(key, then(key), asked(key)))
      return differenceIn(key) + adviceOnLackingFlags(before, now, job);
  }
  return std::nullopt;
}

}  // namespace tpczip::jobs
