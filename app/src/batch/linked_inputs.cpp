#include "batch/linked_inputs.hpp"

#include <nlohmann/json.hpp>

#include "plan/inputs.hpp"
#include "report/text.hpp"
#include "tpczip/io.hpp"

namespace tpczip::app {
namespace {

std::string statLinked(const std::vector<config::Path>& linked) {
  nlohmann::ordered_json files = nlohmann::ordered_json::array();
  for (const config::Path& path : linked) {
    const SourceRecord now = statSource(path);
    files.push_back({{"path", path.string()}, {"size", now.size}, {"time", now.time}});
  }
  return linked.empty() ? "" : jsonText(files, -1);
}

}  // namespace

std::string recordLinkedInputs(const PlannedFile& file, const std::vector<config::Path>& linked) {
  for (const config::Path& path : linked) {
    if (realPath(path) != realPath(file.output)) continue;
    throw Error(ErrorKind::badArgument,
                file.output.string() + ": the output would replace a file that the input " + file.name() + " links to");
  }
  return statLinked(linked);
}

bool linkedInputsAreUnchanged(const std::string& record) {
  if (record.empty()) return true;
  try {
    std::vector<config::Path> linked;
    for (const auto& entry : nlohmann::json::parse(record)) linked.emplace_back(entry.at("path").get<std::string>());
    return statLinked(linked) == record;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace tpczip::app
