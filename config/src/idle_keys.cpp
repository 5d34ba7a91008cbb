#include "config/idle_keys.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>

#include "config/choices.hpp"
#include "config/job_json.hpp"

namespace tpczip::config {
namespace {

using Json = nlohmann::ordered_json;

/// Why a key that the task uses has no effect beside the job's other keys, for each such key.
std::map<std::string, std::string> causesInOtherKeys(const Job& job) {
  std::map<std::string, std::string> causes;
  const auto idleIf = [&](bool isIdle, const std::string& cause, std::initializer_list<const char*> keys) {
    if (!isIdle) return;
    for (const char* key : keys) causes.emplace(key, cause);
  };
  const CompressionSettings& compression = job.compression;
  const bool tunes = job.task == Task::tune;
  const Json grid = toJson(job).at("tune");
  for (const auto& [name, list] : grid.items()) {
    if (tunes && !list.is_null()) causes.emplace("compression." + name, "unless tune." + name + " is null");
  }
  idleIf(tunes && job.tune.chargeBits && job.tune.widthBits, "unless tune.charge_bits or tune.width_bits is null",
         {"compression.truncate"});

  const auto rejections = job.tune.rejection && tunes ? *job.tune.rejection : std::vector{compression.rejection};
  idleIf(std::ranges::all_of(rejections, [](Rejection rejection) { return rejection == Rejection::none; }),
         "without a rejection", {"compression.reject_qpt_b5", "tune.reject_qpt_b5"});
  idleIf(!compression.truncate, "without compression.truncate", {"compression.charge_bits", "compression.width_bits"});
  idleIf(!compression.differences, "without compression.differences", {"compression.sort_order", "tune.sort_order"});
  idleIf((tunes || job.task == Task::compress) && !compression.trackModel, "without compression.track_model",
         {"compression.find_tracks", "compression.model", "tune.find_tracks"});
  idleIf((tunes || job.task == Task::compress) && (!compression.trackModel || compression.model != TrackModel::o2),
         "without O2's track model", {"o2.variant"});
  idleIf(job.task == Task::compress && !job.verify && !job.audit, "without compression.verify",
         {"decompression.decoder"});
  idleIf(job.task == Task::importO2 && !job.verify, "on import, which always verifies", {"compression.verify"});
  idleIf(job.task == Task::skim && !job.verify, "on skim, which always verifies", {"compression.verify"});
  idleIf(job.task == Task::exportO2 && job.format != Format::ctf, "without the format ctf",
         {"labels.run", "labels.first_orbit", "labels.creation_time", "o2.variant"});
  idleIf(job.task == Task::verify && !job.against, "without against",
         {"input_root", "o2.dictionary", "o2.runs", "o2.variant"});
  idleIf(streams(job), "with standard output", {"input_root", "overwrite", "o2.modes"});
  idleIf(job.simulation.triggered, "with simulation.triggered", {"simulation.occupancy"});
  return causes;
}

}  // namespace

bool isUsedByTask(std::string_view key, Task task) {
  if (task == Task::estimate) {
    // It takes the job that it is to foretell as that is, with its output.
    return key == "json" || key.starts_with("estimate.") ||
           (key != "salvage" && (isUsedByTask(key, Task::compress) || isUsedByTask(key, Task::importO2)));
  }
  const bool compresses = task == Task::compress || task == Task::tune;
  const bool archives = canBeAudited(task);
  const bool readsO2 = task == Task::importO2 || task == Task::decompress || task == Task::inspect ||
                       task == Task::verify || task == Task::skim;
  // The first entry that starts a key decides for it.
  const std::initializer_list<std::pair<std::string_view, bool>> uses{
      {"input_root", readsFiles(task) && !printsItsResult(task)},
      {"input", readsFiles(task)},
      {"frames", readsFiles(task)},
      {"output", writesFiles(task)},
      {"overwrite", writesFiles(task)},
      {"salvage", readsFiles(task) && writesFiles(task)},
      {"drop_unplaced", task == Task::compress || task == Task::repack},
      {"fill_unwritten", compresses || task == Task::verify || task == Task::inspect || task == Task::exportO2},
      {"not_per_cluster", task == Task::compress || task == Task::decompress || task == Task::verify},
      {"against", task == Task::verify},
      {"windows", task == Task::skim},
      {"format", task == Task::exportO2 || task == Task::skim},
      {"json", printsItsResult(task)},
      {"compression.verify", archives},
      {"compression.find_tracks", compresses || archives},
      {"compression.", compresses},
      {"storage.encoding", archives},
      {"storage.", writesFiles(task) && task != Task::exportO2},
      {"decompression.decoder", readsFiles(task) && task != Task::tune},
      {"decompression.", task == Task::decompress},
      {"expect.", readsFiles(task)},
      {"o2.variant", readsO2 || compresses || task == Task::exportO2},
      {"o2.accept_inexact", task == Task::decompress || task == Task::skim},
      {"o2.modes", task == Task::exportO2},
      {"o2.", readsO2},
      {"labels.", task == Task::exportO2},
      {"skim.", task == Task::skim},
      {"simulation.", task == Task::simulate},
      {"tune.", task == Task::tune},
      {"estimate.", false}};
  const auto* use = std::ranges::find_if(uses, [&](const auto& entry) { return key.starts_with(entry.first); });
  return use == uses.end() || use->second;
}

std::vector<std::string> describeIdleKeys(const Job& job) {
  const Json values = valuesByKey(job);
  const Json defaults = valuesByKey(Job{});
  // A job that was saved from a report lists every key, so there only what was changed is a wish.
  const bool listsDefaults = 2 * job.givenKeys.size() > values.size();

  const std::map<std::string, std::string> causes = causesInOtherKeys(job);
  std::map<std::string, std::vector<std::string>> keysByCause;
  for (const std::string& key : job.givenKeys) {
    if (values.at(key).is_null() || (listsDefaults && values.at(key) == defaults.at(key))) continue;
    if (!isUsedByTask(key, job.task)) {
      keysByCause["on " + nameOf(job.task)].push_back(key);
    } else if (const auto cause = causes.find(key); cause != causes.end()) {
      keysByCause[cause->second].push_back(key);
    }
  }

  std::vector<std::string> messages;
  for (const auto& [cause, keys] : keysByCause) {
    std::string message;
    for (const std::string& key : keys) message.append(message.empty() ? "" : ", ").append(key);
    messages.push_back(message.append(keys.size() == 1 ? ": has" : ": have").append(" no effect ").append(cause));
  }
  return messages;
}

}  // namespace tpczip::config
