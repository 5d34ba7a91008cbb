#include "report/report_file.hpp"

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>
#include <utility>

#include "config/job_json.hpp"
#include "plan/write_gate.hpp"
#include "report/inexactness.hpp"
#include "report/text.hpp"
#include "tpczip/internal/io_context.hpp"
#include "tpczip/internal/pending_file.hpp"

namespace tpczip::jobs {
namespace {

using nlohmann::ordered_json;

constexpr const char* kBetweenItems = ",\n    ";

ordered_json textOrNull(const std::string& text) { return text.empty() ? ordered_json() : ordered_json(text); }

ordered_json causeOf(const FileResult& result) { return textOrNull(joined(result.errors, "\n")); }

ordered_json skimEntry(const std::optional<SkimResult>& skim) {
  if (!skim) return nullptr;
  ordered_json entry;
  for (const auto& [name, count] : {std::pair("frames", &SkimCounts::frames),
                                    {"tracks", &SkimCounts::tracks},
                                    {"attached_clusters", &SkimCounts::attached},
                                    {"unattached_clusters", &SkimCounts::unattached}}) {
    entry[name] = {{"kept", skim->after.*count}, {"dropped", skim->before.*count - skim->after.*count}};
  }
  entry["not_skimmed"] = skim->notSkimmed;
  return entry;
}

ordered_json fileEntry(const PlannedFile& file, const FileResult& result) {
  constexpr std::array kStatusNames{"done", "skipped", "failed", "planned"};
  return {{"input", textOrNull(file.input)},
          {"output", textOrNull(file.output)},
          {"status", kStatusNames.at(static_cast<std::size_t>(result.status))},
          {"error", causeOf(result)},
          {"bytes", result.bytes},
          {"verified", result.verified},
          {"verified_when_written", result.verifiedWhenWritten},
          {"missing_frames", result.missingFrames},
          {"input_bytes", file.inputBytes},
          {"skim", skimEntry(result.skim)},
          {"rank", result.rank},
          {"warnings", result.warnings},
          {"findings", result.findings.json.empty() ? ordered_json() : ordered_json::parse(result.findings.json)}};
}

ordered_json verdictOfAudit(const FileResult& result) {
  if (result.status != FileStatus::done) return {{"safe", false}, {"cause", causeOf(result)}, {"discarded", nullptr}};
  ClusterCounts clusters;
  std::set<std::string> truncations;
  for (const FrameResult& frame : result.frames) {
    clusters += frame.clusters;
    if (!frame.truncation.empty() && !frame.truncation.starts_with("nothing")) truncations.insert(frame.truncation);
  }
  return {{"safe", true},
          {"cause", nullptr},
          {"discarded",
           {{"rejected_clusters", clusters.rejected},
            {"truncated", truncations},
            {"capped_values", clusters.cappedValues},
            {"frames", ordered_json::array()},
            {"skimmed", skimEntry(result.skim)},
            {"other", result.notKept}}}};
}

ordered_json witnessEntry(const FrameResult& frame) {
  if (!frame.witnesses) return nullptr;
  const Witnesses& witnesses = *frame.witnesses;
  const Inexactness inexactness = inexactnessOf(frame).value_or(Inexactness{});
  return {{"count", witnesses.nWitnesses},
          {"off_centre", witnesses.nOffCentre},
          {"control_count", witnesses.nControlWitnesses},
          {"control_off_centre", witnesses.nControlOffCentre},
          {"inexact_clusters", inexactness.least},
          {"inexact_clusters_up_to", inexactness.most}};
}

ordered_json frameEntry(const PlannedFile& file, const FrameResult& frame) {
  const ClusterCounts& clusters = frame.clusters;
  const StageSeconds& seconds = frame.seconds;
  return {{"input", textOrNull(file.input)},
          {"name", frame.name},
          {"digest", textOrNull(frame.digest)},
          {"clusters",
           {{"input", clusters.input},
            {"attached", clusters.attached},
            {"unattached", clusters.unattached},
            {"rejected", clusters.rejected},
            {"filtered", clusters.filtered},
            {"lost", clusters.lost},
            {"clamped", clusters.clamped}}},
          {"capped_values", clusters.cappedValues},
          {"found_tracks", frame.foundTracks},
          {"o2_variant", textOrNull(frame.o2Variant)},
          {"witnesses", witnessEntry(frame)},
          {"rank", frame.rank},
          {"queue", frame.queue},
          {"seconds",
           {{"read", seconds.read},
            {"transform", seconds.transform},
            {"coding", seconds.coding},
            {"verify", seconds.verify},
            {"write", seconds.write},
            {"kernels", seconds.kernels}}}};
}

ordered_json deviceEntries(const std::vector<RankDevice>& ranks) {
  ordered_json entries = ordered_json::array();
  for (const RankDevice& rank : ranks) {
    entries.push_back({{"rank", entries.size()},
                       {"host", rank.host},
                       {"name", rank.gpu ? rank.gpu->name : "CPU"},
                       {"id", textOrNull(rank.gpu ? rank.gpu->id : "")},
                       {"memory_limit_bytes", rank.memory.bytes}});
  }
  return entries;
}

}  // namespace

ReportFile::ReportFile(config::Path path, const config::Job& job, const RunFacts& facts, std::size_t nFiles)
    : path_(std::move(path)), isStream_(isStream(path_)), isAudit_(job.audit), nFiles_(nFiles) {
  const ordered_json fixed{{"version", TPCZIP_VERSION},
                           {"backend", backEndName()},
                           {"threads", facts.threads},
                           {"ranks", facts.ranks.size()},
                           {"memory_limit_bytes", facts.ranks.front().memory.bytes},
                           {"devices", deviceEntries(facts.ranks)},
                           {"job", config::toJson(job)}};
  fixedPart_ = jsonText(fixed, 2);
  fixedPart_.erase(fixedPart_.rfind("\n}"));
  if (isStream_ || path_.empty()) return;
  write(std::nullopt);
  spool_ = detail::within(path_.string(), [&] { return Spool(path_); });
}

void ReportFile::add(const PlannedFile& file, const FileResult& result) {
  ordered_json described = fileEntry(file, result);
  if (isAudit_) described.update(verdictOfAudit(result));
  std::vector<std::string> frames;
  frames.reserve(result.frames.size());
  for (const FrameResult& frame : result.frames) frames.push_back(jsonText(frameEntry(file, frame)));
  entries_[file.index] = {spool_.keep(jsonText(described)), spool_.keep(joined(frames, kBetweenItems))};
  isBehind_ = true;
}

void ReportFile::addEstimate(const std::string& json) {
  fixedPart_ += ",\n  \"estimate\": " + jsonText(ordered_json::parse(json));
}

void ReportFile::keepCurrent() {
  if (!isBehind_ || isStream_ || clock_.seconds() < nextWrite_) return;
  constexpr double kPauseOverWrite = 20;
  const Stopwatch watch;
  try {
    write(std::nullopt);
  } catch (const Error&) {
    isBehind_ = false;  // The outputs matter more. The last write tries again, and its failure counts.
  }
  nextWrite_ = clock_.seconds() + kPauseOverWrite * watch.seconds();
}

void ReportFile::forEachPiece(std::optional<JobStatus> status,
                              const std::function<void(const std::string&)>& put) const {
  const auto putList = [&](const std::string& name, Spool::Ticket Entry::* items) {
    put(",\n  \"" + name + "\": [\n    ");
    const char* separator = "";
    for (const auto& [index, entry] : entries_) {
      const std::string text = spool_.fetch(entry.*items);
      if (!text.empty()) put(std::exchange(separator, kBetweenItems) + text);
    }
    put("\n  ]");
  };
  constexpr std::array kStatusNames{"done", "failed", "stopped"};
  const char* const word = status ? kStatusNames.at(static_cast<std::size_t>(*status)) : "running";
  const std::string verdict = isAudit_ ? ",\n  \"safe\": " + jsonText(status == JobStatus::done) : "";
  put(fixedPart_ + verdict + ",\n  \"status\": \"" + word + "\",\n  \"seconds\": " + withDecimals(clock_.seconds(), 6) +
      ",\n  \"files_left\": " + std::to_string(nFiles_ - entries_.size()));
  putList("files", &Entry::file);
  putList("frames", &Entry::frames);
  put("\n}\n");
}

std::string ReportFile::text(std::optional<JobStatus> status) const {
  std::string json;
  forEachPiece(status, [&](const std::string& piece) { json += piece; });
  return json;
}

void ReportFile::write(std::optional<JobStatus> status) {
  if (path_.empty()) return;
  detail::within(path_.string(), [&] {
    if (isStream_) {
      if (!(std::ofstream(path_, std::ios::app) << text(status) << std::flush))
        throw Error(ErrorKind::io, "cannot be written");
    } else {
      detail::PendingFile file(path_);
      std::uint64_t end = 0;
      forEachPiece(status, [&](const std::string& piece) {
        file.write(std::exchange(end, end + piece.size()), piece.data(), piece.size());
      });
      file.commit(IfExists::replace);
    }
  });
  isBehind_ = false;
}

}  // namespace tpczip::jobs
