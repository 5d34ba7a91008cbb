#include "plan/inputs.hpp"

#include <fnmatch.h>
#include <strings.h>

#include <algorithm>
#include <deque>
#include <set>

#include "tpczip/config/job_reader.hpp"
#include "tpczip/error.hpp"
#include "tpczip/internal/natural_order.hpp"
#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {
namespace {

using config::Path;
using Paths = std::vector<Path>;

/// As in a shell, a wildcard does not match a leading dot. That also passes over the temporaries of running jobs.
Paths entriesMatching(const Path& folder, const std::string& pattern) {
  Paths found;
  const Path listed = folder.empty() ? "." : folder;
  if (!isFolder(listed)) return found;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(listed, error)) {
    const Path name = entry.path().filename();
    if (fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0) found.push_back(folder / name);
  }
  if (error) throw Error(ErrorKind::io, listed.string() + ": cannot be listed: " + error.message());
  std::ranges::sort(found,
                    [](const Path& a, const Path& b) { return detail::naturallyBefore(a.native(), b.native()); });
  return found;
}

/// A link that leads nowhere, as to a disk that is not mounted, or a name in a folder that may not be entered.
bool isOutOfReach(const Path& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  return !std::filesystem::status_known(status) || (!std::filesystem::exists(status) && entryExists(path));
}

/// Each once, so that a loop of links ends, and under a name without a link if it has one. What is out of reach may be
/// a folder too.
Paths foldersAtAnyDepth(const Path& top) {
  Paths folders;
  std::set<Path> seen;
  std::deque<Path> plain{top};
  std::deque<Path> linked;
  while (!plain.empty() || !linked.empty()) {
    std::deque<Path>& queue = plain.empty() ? linked : plain;
    const Path folder = std::move(queue.front());
    queue.pop_front();
    if (!seen.insert(realPath(folder)).second) continue;
    folders.push_back(folder);
    for (const Path& entry : entriesMatching(folder, "*")) {
      std::error_code ignored;
      if (isFolder(entry) || isOutOfReach(entry))
        (std::filesystem::is_symlink(entry, ignored) ? linked : plain).push_back(entry);
    }
  }
  return folders;
}

/// The files that match. A part that exists as it is written, such as a folder "run [2]", is not a pattern.
/// What is out of reach may hold matches, so the pattern in it counts as one, and fails by name.
Paths expandPattern(const Path& pattern, bool& usedWildcard) {
  Paths found{Path()};
  Paths outOfReach;
  for (const Path& part : pattern) {
    Paths next;
    for (const Path& folder : found) {
      if (usedWildcard && isOutOfReach(folder)) {
        outOfReach.push_back(folder / pattern.filename());
        continue;
      }
      Paths matches{folder / part};
      if (hasWildcard(part) && !entryExists(folder / part)) {
        usedWildcard = true;
        matches = part == "**" ? foldersAtAnyDepth(folder) : entriesMatching(folder, part);
      }
      next.insert(next.end(), matches.begin(), matches.end());
    }
    found = std::move(next);
  }
  std::erase_if(found, [](const Path& path) { return (!entryExists(path) && !isOutOfReach(path)) || isFolder(path); });
  found.insert(found.end(), outOfReach.begin(), outOfReach.end());
  return found;
}

Paths filesOfFolder(const Path& folder, config::Task task) {
  const bool takesAll = task == config::Task::importO2;
  const auto endingIn = [&](std::initializer_list<const char*> extensions) {
    Paths files = entriesMatching(folder, "*");
    std::erase_if(files, [&](const Path& file) {
      const bool isEstimated =
          task == config::Task::estimate && (endsIn(file, {".root", ".o2bin", ".o2dump"}) || isRootFile(file));
      const bool isSkimmed = task == config::Task::skim && (endsIn(file, {".root"}) || isRootFile(file));
      return isFolder(file) || !(takesAll || isEstimated || isSkimmed || endsIn(file, extensions));
    });
    return files;
  };
  Paths files = endingIn(kHdf5Endings);
  if (files.empty() && (task == config::Task::decompress || task == config::Task::inspect)) files = endingIn({".root"});
  if (files.empty()) {
    const std::string kinds = task == config::Task::estimate || task == config::Task::skim ? ".root or .h5 " : ".h5 ";
    throw Error(ErrorKind::badArgument, folder.string() + ": this folder has no " + (takesAll ? "" : kinds) + "files");
  }
  return files;
}

bool liesIn(const Path& folder, const Path& path) { return std::ranges::mismatch(folder, path).in1 == folder.end(); }

/// A pattern that reaches down into the output folder would take the first run's outputs for inputs of the second.
void dropOutputs(const Path& pattern, const Path& output, Paths& matches) {
  Path start = pattern;
  while (hasWildcard(start)) start = start.parent_path();
  const Path folder = realPath(output);
  if (liesIn(folder, realPath(start))) return;
  std::erase_if(matches, [&](const Path& match) { return liesIn(folder, realPath(match.parent_path())); });
}

Inputs expandInput(const Path& input, const config::Job& job) {
  if (isFolder(input)) return {filesOfFolder(input, job.task), false};
  bool usedWildcard = false;
  Paths matches = hasWildcard(input) ? expandPattern(input, usedWildcard) : Paths{};
  if (!usedWildcard) return {{input}, true};
  if (job.output && (config::writesFiles(job.task) || job.task == config::Task::estimate))
    dropOutputs(input, *job.output, matches);
  if (matches.empty()) throw Error(ErrorKind::badArgument, input.string() + ": no file matches this pattern");
  return {std::move(matches), false};
}

}  // namespace

bool endsIn(const Path& file, std::initializer_list<const char*> extensions) {
  return std::ranges::any_of(
      extensions, [&](const char* extension) { return strcasecmp(file.extension().c_str(), extension) == 0; });
}

bool hasWildcard(const Path& path) { return path.native().find_first_of("*?[") != std::string::npos; }

Paths originalsMatching(const Path& pattern) {
  bool usedWildcard = false;
  Paths found = expandPattern(pattern, usedWildcard);
  if (pattern.extension() == ".h5") {
    const Paths ctfFiles = expandPattern(Path(pattern).replace_extension(".root"), usedWildcard);
    found.insert(found.end(), ctfFiles.begin(), ctfFiles.end());
  }
  std::erase_if(found, [](const Path& file) { return !endsIn(file, {".h5", ".hdf5", ".hdf", ".root"}); });
  return found;
}

bool isFolder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Path realPath(const Path& path) {
  const Path absolute = std::filesystem::absolute(path.empty() ? "." : path);
  std::error_code error;
  Path real = std::filesystem::weakly_canonical(absolute, error);
  if (error) real = absolute.lexically_normal();
  return real.has_filename() ? real : real.parent_path();
}

Path realEntry(const Path& path) { return realPath(path.parent_path()) / path.filename(); }

Inputs findInputs(const config::Job& job, const Surveyor& survey) {
  Paths named = job.input;
  if (job.inputList) {
    const Paths listed = config::readInputList(*job.inputList);
    named.insert(named.end(), listed.begin(), listed.end());
    if (named.empty()) throw Error(ErrorKind::badArgument, job.inputList->string() + ": lists no files");
  }
  Inputs inputs{.files = {}, .dictionaries = filesForDictionaries(job.dictionaries.value_or(Paths()))};
  std::set<Path> amongDictionaries;
  for (const Path& file : inputs.dictionaries) amongDictionaries.insert(realPath(file));
  std::set<Path> seen;
  for (const Path& input : named) {
    const Inputs expanded = expandInput(input, job);
    inputs.isOnePlainName = expanded.isOnePlainName && named.size() == 1 && !job.inputList;
    for (const Path& file : expanded.files) {
      // A folder of dictionaries may hold CTF files too.
      const bool isDictionary = !inputs.isOnePlainName && !amongDictionaries.empty() &&
                                amongDictionaries.contains(realPath(file)) && survey(file).isDictionary;
      const bool isListOfWindows = !expanded.isOnePlainName && job.windows && realPath(file) == realPath(*job.windows);
      if (!isDictionary && !isListOfWindows && seen.insert(realEntry(file)).second) inputs.files.push_back(file);
    }
  }
  return inputs;
}

Paths inputsOf(const config::Job& job) { return findInputs(job, surveyFile).files; }

}  // namespace tpczip::jobs
