#include "batch/parts.hpp"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>
#include "batch/source_record.hpp"
#include "config/job_json.hpp"
#include "report/text.hpp"
#include "tpczip/internal/hash.hpp"
#include "tpczip/internal/pending_file.hpp"
#include "tpczip/internal/temporary_names.hpp"
#include "tpczip/jobs/packing.hpp"

namespace tpczip::jobs {
namespace {

std::string keyOfParts(const config::Job& job, const SourceRecord& source) {
  constexpr int kLayoutOfParts = 3;
  std::string dictionaries;
  for (const config::Path& file : filesForDictionaries(job.dictionaries.value_or(std::vector<config::Path>()))) {
    std::error_code ignored;
    if (std::filesystem::exists(file, ignored)) dictionaries += stampOf(file);
  }
  return jsonText({TPCZIP_VERSION, kLayoutOfParts, source.size, source.time, source.stamp, source.links,
                   source.settings, dictionaries, config::valuesByKey(job).at("o2.runs")});
}

}  // namespace

config::Path folderOfParts(const config::Path& output) { return detail::hiddenNameFor(output, ".tpczip-parts"); }

std::vector<Part> cutIntoParts(const config::Job& job, const PlannedFile& file, const SourceRecord& source,
                               const std::vector<CountedFrame>& frames) {
  std::vector<Part> parts;
  std::uint64_t clusters = 0;
  for (const CountedFrame& frame : frames) {
    if (parts.empty() || clusters + frame.clusters / 2 >= job.execution.partClusters) {
      parts.push_back({{}, {}, source.stamp});
      clusters = 0;
    }
    parts.back().frames.push_back(frame.name);
    clusters += frame.clusters;
  }
  if (parts.size() < 2) return {};
  const std::string key = keyOfParts(job, source);
  for (Part& part : parts) {
    std::string text = key;
    for (const std::string& frame : part.frames) text.append("/").append(frame);
    part.path = folderOfParts(file.output) / hexText(detail::hashBytes(text.data(), text.size()));
  }
  return parts;
}

void removeOtherParts(const config::Path& output, const std::vector<Part>& kept) {
  const config::Path folder = folderOfParts(output);
  std::error_code ignored;
  if (std::filesystem::is_symlink(folder, ignored)) return;
  std::set<config::Path> paths;
  for (const Part& part : kept) paths.insert(part.path);
  detail::removeLeftovers(folder);
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (!paths.contains(entry.path()) && !detail::isTemporaryName(entry.path()))
      std::filesystem::remove(entry.path(), ignored);
  }
}

void removeParts(const config::Path& output) {
  std::error_code ignored;
  std::filesystem::remove_all(folderOfParts(output), ignored);
}

PartReader::PartReader(const std::vector<Part>& parts) {
  for (const Part& part : parts) {
    for (const std::string& frame : part.frames) pathByFrame_.emplace(frame, part.path);
  }
}

std::shared_ptr<OpenPart> PartReader::partWith(const std::string& frame) {
  const auto path = pathByFrame_.find(frame);
  if (path == pathByFrame_.end()) return nullptr;
  if (std::exchange(openPath_, path->second) != path->second) {
    open_.reset();
    try {
      if (const auto note = noteOfPart(openPath_)) {
        open_ = std::make_shared<OpenPart>(
            OpenPart{openSource(openPath_, {}, Formats::ofTpczip), unpack<FileResult>(*note)});
      }
    } catch (const std::exception&) {
      return nullptr;  // Another run of the same job has finished the file, and removed its parts.
    }
  }
  return open_ && std::ranges::count(open_->result.frames, frame, &FrameResult::name) != 0 ? open_ : nullptr;
}

}  // namespace tpczip::jobs
