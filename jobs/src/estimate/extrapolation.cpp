#include "estimate/extrapolation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>

#include "report/text.hpp"

namespace tpczip::jobs {
namespace {

using BytesOfDetectors = std::map<std::string, std::uint64_t>;

/// The largest first. What is no detector's comes last.
nlohmann::ordered_json sharesOfDetectors(const BytesOfDetectors& detectors, std::uint64_t inputBytes) {
  std::vector<std::pair<std::string, std::uint64_t>> all(detectors.begin(), detectors.end());
  std::ranges::stable_sort(all, std::greater{}, &std::pair<std::string, std::uint64_t>::second);
  std::uint64_t other = inputBytes;
  for (const auto& [name, bytes] : all) other -= std::min(bytes, other);
  if (other != 0) all.emplace_back("other", other);
  nlohmann::ordered_json shares = nlohmann::ordered_json::object();
  for (const auto& [name, bytes] : all) shares[name] = {{"bytes", bytes}, {"share", ratioOf(bytes, inputBytes)}};
  return shares;
}

std::string coreHoursText(double hours) {
  if (hours >= 1) return withDecimals(hours, 1) + " core hours";
  return withDecimals(hours, 4) + " core hours (" + withDecimals(3600 * hours, 1) + " s)";
}

std::string textOfEstimate(const nlohmann::ordered_json& found) {
  const double saving = found["saving"];
  std::string text = "estimate: from " + withCommas(found["frames_tried"]) + " of " +
                     counted(found["frames"], "frame") + " in " + counted(found["files"], "file");
  if (found["files_failed"] != 0) text += ", without " + counted(found["files_failed"], "file") + " that failed";
  text += "\n  input      " + counted(found["input_bytes"], "byte") + "\n  output     " +
          counted(found["output_bytes"], "byte") + "\n  saving     " + percentText(saving) + " +- " +
          percentText(found["uncertainty"]) + " (95% confidence)" + (saving < 0 ? ", so the output is larger" : "") +
          "\n  time       " + coreHoursText(found["core_hours"]) + " on this machine\n";
  std::vector<std::vector<std::string>> rows{{"detector", "input bytes", "share"}};
  for (const auto& [name, detector] : found["detectors"].items())
    rows.push_back({name, withCommas(detector["bytes"]), percentText(detector["share"])});
  return text + tableText(rows);
}

}  // namespace

void Extrapolation::add(const PlannedFile& file, const FileResult& result) {
  if (result.status == FileStatus::failed) failed_.insert(file.input);
  if (result.status != FileStatus::done) return;
  const nlohmann::ordered_json found = nlohmann::ordered_json::parse(result.findings.json);
  const auto tried = [&](const Portion& portion, const nlohmann::ordered_json& entry) {
    return Tried{file.input, portion, entry["output_bytes"].get<double>(), entry["core_seconds"].get<double>(),
                 entry.value("variance", 0.0)};
  };
  for (std::size_t index = 0; index < file.trial.frames.size(); ++index)
    frames_.push_back(tried(file.trial.frames[index], found["frames"][index]));
  if (file.trial.rest) rests_.push_back(tried(*file.trial.rest, found["rest"]));
}

std::vector<Observation> Extrapolation::observed(const std::vector<Tried>& tried, double Tried::* value) const {
  std::vector<Observation> sample;
  for (const Tried& each : tried) {
    if (!failed_.contains(each.input)) sample.push_back({each.portion, each.*value});
  }
  return sample;
}

FileFindings Extrapolation::findings() const {
  CountedInput all;
  for (const CountedInput& file : census_) {
    if (failed_.contains(file.input)) continue;
    all.bytes += file.bytes;
    all.frames += file.frames;
    all.framesLeftToChance += file.framesLeftToChance;
    all.restLeftToChance += file.restLeftToChance;
    for (const auto& [name, bytes] : file.detectors) all.detectors[name] += bytes;
  }
  const auto sumOf = [&](double Tried::* value) -> std::optional<ExpectedSum> {
    const std::optional<ExpectedSum> frames = expectedSum(observed(frames_, value), all.framesLeftToChance);
    const std::optional<ExpectedSum> rests = expectedSum(observed(rests_, value), all.restLeftToChance);
    if (!frames || !rests) return std::nullopt;
    return ExpectedSum{std::max(frames->value + rests->value, 0.0), std::hypot(frames->margin, rests->margin)};
  };
  const std::optional<ExpectedSum> output = sumOf(&Tried::outputBytes);
  const std::optional<ExpectedSum> seconds = sumOf(&Tried::coreSeconds);
  if (!output || !seconds || all.bytes == 0 || (frames_.empty() && rests_.empty())) return {};
  // In the rests that were taken by chance, it shows as a part of their spread.
  double variance = 0;
  for (const auto& [portion, value] : observed(rests_, &Tried::variance)) variance += portion.chance == 1 ? value : 0;
  const nlohmann::ordered_json found{
      {"files", census_.size() - failed_.size()},
      {"files_failed", failed_.size()},
      {"frames", all.frames},
      {"frames_tried", observed(frames_, &Tried::outputBytes).size()},
      {"input_bytes", all.bytes},
      {"output_bytes", static_cast<std::uint64_t>(std::llround(output->value))},
      {"saving", 1 - ratioOf(output->value, all.bytes)},
      {"uncertainty", ratioOf(std::hypot(output->margin, kNormalQuantile * std::sqrt(variance)), all.bytes)},
      {"core_hours", seconds->value / 3600},
      {"detectors", sharesOfDetectors(all.detectors, all.bytes)}};
  return {jsonText(found, 2) + "\n", textOfEstimate(found)};
}

}  // namespace tpczip::jobs
