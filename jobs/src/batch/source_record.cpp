#include "batch/source_record.hpp"

#include <sys/stat.h>

#include <algorithm>

#include <nlohmann/json.hpp>
#include "plan/source_settings.hpp"
#include "report/text.hpp"
#include "tpczip/descriptor.hpp"
#include "tpczip/frame_source.hpp"

namespace tpczip::jobs {
namespace {

using LinkList = nlohmann::ordered_json;

LinkList linkEntry(const config::Path& path) {
  const SourceRecord now = statSource(path);
  return {{"path", path.string()}, {"size", now.size}, {"time", now.time}, {"stamp", stampOf(path)}};
}

LinkList listLinks(const std::vector<config::Path>& linked) {
  LinkList list = LinkList::array();
  for (const config::Path& path : linked) list.push_back(linkEntry(path));
  return list;
}

/// A file may hold anything here.
LinkList parseLinks(const std::string& text) {
  const auto isShallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 2; };
  return text.empty() ? LinkList::array() : LinkList::parse(text, isShallow, false);
}

bool isSameLink(const config::Path& path, const LinkList& then, Trust trust, const IoOptions& io) {
  if (!then.is_object()) return false;
  const LinkList now = parseLinks(jsonText(listLinks({path})))[0];
  const auto agrees = [&](const char* key) { return then.value(key, LinkList()) == now[key]; };
  // The first release recorded neither a stamp nor a hash.
  if (!then.contains("hash"))
    return trust == Trust::nothing ? agrees("size") : agrees("path") && agrees("size") && agrees("time");
  return agrees("size") &&
         ((trust == Trust::stamps && agrees("time") && agrees("stamp")) || then["hash"] == hexText(hashFile(path, io)));
}

/// The input is asked again, since its links may lead elsewhere now.
bool linksAreAsRecorded(const PlannedFile& file, const SourceRecord& recorded, Trust trust, const IoOptions& io) {
  const bool knowsAllLinks = !recorded.stamp.empty() && trust == Trust::stamps;
  if (recorded.links.empty() && (knowsAllLinks || surveyFile(file.input).frames.empty())) return true;
  const std::vector<config::Path> linked = openSource(file.input, {}, Formats::ofTpczip)->linkedFiles();
  const LinkList then = parseLinks(recorded.links);
  return then.is_array() && std::ranges::equal(linked, then, [&](const config::Path& path, const LinkList& entry) {
           return isSameLink(path, entry, trust, io);
         });
}

}  // namespace

std::string stampOf(const config::Path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) detail::failSystem(path.string() + ": cannot open", errno);
  return std::to_string(status.st_ino) + " " + std::to_string(status.st_ctim.tv_sec) + " " +
         std::to_string(status.st_ctim.tv_nsec);
}

OpenRecord::OpenRecord(const config::Job& job, const config::Path& input) : input_(input) {
  if (!input.empty()) {
    record_ = statSource(input);
    record_.stamp = stampOf(input);
  }
  record_.settings = sourceSettings(job);
}

void OpenRecord::addLinks(std::vector<config::Path> linked) {
  linked_ = std::move(linked);
  if (!linked_.empty()) record_.links = jsonText(listLinks(linked_));
}

void OpenRecord::checkUnchanged() const {
  if (input_.empty()) return;
  const SourceRecord now = statSource(input_);
  if (now.size == record_.size && now.time == record_.time && stampOf(input_) == record_.stamp &&
      (linked_.empty() || jsonText(listLinks(linked_)) == record_.links))
    return;
  throw Error(ErrorKind::io, input_.string() + ": changed while it was read");
}

SourceRecord OpenRecord::finish(const IoOptions& io) const {
  SourceRecord record = record_;
  if (!input_.empty()) record.hash = hashFile(input_, io);
  LinkList links = parseLinks(record.links);
  for (std::size_t index = 0; index < linked_.size(); ++index)
    links[index]["hash"] = hexText(hashFile(linked_[index], io));
  if (!linked_.empty()) record.links = jsonText(links);
  checkUnchanged();
  return record;
}

std::optional<std::string> differenceInInput(const PlannedFile& file, const SourceRecord& recorded, Trust trust,
                                             const IoOptions& io) {
  if (file.input.empty()) return std::nullopt;
  const SourceRecord now = statSource(file.input);
  const bool isUntouched = trust == Trust::stamps && recorded.time == now.time && recorded.stamp == stampOf(file.input);
  if (recorded.size != now.size || (!isUntouched && recorded.hash != hashFile(file.input, io))) {
    return "was not made from " + file.name() + " as that is now";
  }
  if (linksAreAsRecorded(file, recorded, trust, io)) return std::nullopt;
  return "was not made from " + file.name() + " as that is now: a file that it links to has changed since";
}

}  // namespace tpczip::jobs
