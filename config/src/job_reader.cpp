#include "tpczip/config/job_reader.hpp"

#include <sstream>

#include "json_keys.hpp"
#include "paths.hpp"
#include "text.hpp"
#include "text_file.hpp"
#include "values.hpp"

namespace tpczip::config {
namespace {

constexpr std::size_t kJobLimitMib = 16;
constexpr std::size_t kListLimitMib = 256;

}  // namespace

void readJobFile(const Path& file, Job& job) {
  const std::string bytes = naming(file.string(), [&] { return readBytes(file, kJobLimitMib); });
  // A job that comes down a pipe has no folder of its own.
  std::error_code ignored;
  const bool hasFolder = std::filesystem::is_regular_file(file, ignored) && file != "/dev/stdin";
  readJobText(bytes, file.string(), hasFolder ? file.parent_path() : Path(), job);
  job.file = file;
}

void readJobText(std::string_view bytes, const std::string& name, const Path& folder, Job& job) {
  naming(name, [&] {
    const std::string text = decodeText(bytes);
    if (trimmed(text).empty()) failJob("is empty");
    assignJson("", text, folder, job);
  });
}

void applyAssignment(std::string_view assignment, Job& job) {
  naming("--set", [&] {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) failJob("expected KEY=VALUE, found " + inQuotes(assignment));
    const std::string key(trimmed(assignment.substr(0, equals)));
    const std::string typed(trimmed(assignment.substr(equals + 1)));
    checkKeyIsKnown(key);
    // A path such as [ab].h5 starts as a list does, so only what parses is taken for JSON.
    if (lowerCase(typed) == "null" || (typed.find_first_of("[{\"") == 0 && isJson(typed))) {
      assignJson(key, typed, {}, job);
    } else {
      assign(key, {.items = {{Scalar::Kind::text, typed}}}, {}, job);
    }
  });
}

void applyFlag(const std::string& flag, const std::string& key, const std::vector<std::string>& words, Job& job) {
  Value value{.items = {}, .isList = words.size() != 1};
  for (const std::string& word : words) value.items.push_back({Scalar::Kind::text, word});
  naming(flag, [&] { assign(key, value, {}, job); });
}

std::vector<Path> readInputList(const Path& file) {
  return naming(file.string(), [&] {
    std::istringstream lines(decodeText(readBytes(file, kListLimitMib)));
    std::vector<Path> paths;
    std::size_t number = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::string path(trimmed(line));
      ++number;
      if (path.empty() || path.starts_with('#')) continue;
      paths.push_back(naming("line " + std::to_string(number), [&] { return resolvePath(path, file.parent_path()); }));
    }
    return paths;
  });
}

}  // namespace tpczip::config
