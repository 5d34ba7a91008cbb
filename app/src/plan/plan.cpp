#include "plan/plan.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "ctf/archive.hpp"
#include "plan/inputs.hpp"
#include "plan/shards.hpp"
#include "tpczip/error.hpp"

namespace tpczip::app {
namespace {

using config::Job;
using config::Path;
using config::Task;

[[noreturn]] void failPlan(const Path& path, const std::string& cause) {
  throw Error(ErrorKind::badArgument, path.string() + ": " + cause);
}

/// The input's name, or its path below input_root.
Path nameInFolder(const Job& job, const Path& input) {
  if (!job.inputRoot) return input.filename();
  // As written first, since a folder below the root may be a link to another disk.
  const auto plain = [](const Path& path) { return std::filesystem::absolute(path).lexically_normal(); };
  for (const Path& below : {plain(input).lexically_relative(plain(*job.inputRoot)),
                            realEntry(input).lexically_relative(realPath(*job.inputRoot))}) {
    if (!below.empty() && *below.begin() != ".." && below != ".") return below;
  }
  failPlan(input, "is not below input_root, " + job.inputRoot->string());
}

/// A file that cannot be read fails in its turn.
bool holdsCtfFile(const Path& input) {
  try {
    return detail::ctf::Archive(FileReader(input)).original().has_value();
  } catch (const Error&) {
    return false;
  }
}

Path outputInFolder(const Job& job, const Path& folder, const Path& input) {
  if (job.task == Task::simulate) return folder / "simulated.h5";
  Path output = folder / nameInFolder(job, input);
  if (job.task == Task::importO2 || (job.task == Task::decompress && input.extension() == ".root"))
    output.replace_extension(".h5");
  if (job.task == Task::exportO2) output.replace_extension(!job.frames && holdsCtfFile(input) ? ".root" : ".o2bin");
  return output;
}

void nameOutputs(const Job& job, const Path& out, bool isOnePlainName, std::vector<PlannedFile>& files) {
  const bool isNamed = isOnePlainName && out.has_filename() && !isFolder(out);
  std::error_code ignored;
  if (!isNamed && !isFolder(out) && std::filesystem::exists(realPath(out), ignored)) {
    failPlan(out, "is a file, but the output of this job is a folder");
  }
  for (PlannedFile& file : files) {
    file.output = isNamed ? out : outputInFolder(job, out, file.input);
    file.outputIsNamed = isNamed;
  }
}

void nameOriginals(const Job& job, const Path& against, std::vector<PlannedFile>& files) {
  const bool inFolder = isFolder(against) || !against.has_filename();
  for (PlannedFile& file : files) {
    file.original = inFolder ? against / nameInFolder(job, file.input) : against;
    const Path ctf = Path(file.original).replace_extension(".root");
    if (inFolder && detail::ctf::isRootFile(ctf) &&
        (holdsCtfFile(file.input) || !std::filesystem::exists(file.original)))
      file.original = ctf;
  }
}

/// What each path of a job is for, so that nothing is written over another.
class PathUses {
 public:
  void addRead(const Path& path) {
    if (path.empty()) return;
    for (const Path& real : {realEntry(path), realPath(path)}) uses_.emplace(real, "the input " + path.string());
  }

  void addWritten(const Path& path, const std::string& use) {
    const Path entry = realEntry(path);
    for (const Path& real : {entry, realPath(path)}) {
      const auto other = uses_.find(real);
      if (other == uses_.end()) continue;
      const bool namesCollide = other->second.starts_with("the output") && use.starts_with("the output");
      failPlan(path, use + (namesCollide ? " would collide with " : " would replace ") + other->second +
                         (namesCollide ? "; input_root keeps their folders apart" : ""));
    }
    if (isFolder(path) || !path.has_filename()) failPlan(path, "is a folder, so it cannot be " + use);
    uses_.emplace(entry, use);
  }

 private:
  std::map<Path, std::string> uses_;
};

/// A real run finds this out by trying, file by file.
void checkCanBeMade(const Path& path) {
  Path folder = realPath(path.parent_path());
  while (access(folder.c_str(), F_OK) != 0 && folder.has_relative_path()) folder = folder.parent_path();
  if (isFolder(folder) && access(folder.c_str(), W_OK | X_OK) == 0) return;
  throw Error(ErrorKind::io, path.string() + ": cannot be made: " + folder.string() + " is not a writable folder");
}

void checkPaths(const Job& job, const Plan& plan) {
  PathUses uses;
  uses.addRead(job.inputList.value_or(Path()));
  uses.addRead(job.file);
  uses.addRead(job.dictionary.value_or(Path()));
  for (const PlannedFile& file : plan.files) {
    uses.addRead(file.input);
    uses.addRead(file.original);
  }
  for (const PlannedFile& file : plan.files) {
    if (file.output.empty()) continue;
    uses.addWritten(file.output, file.input.empty() ? "the output" : "the output of " + file.input.string());
    if (isStream(file.output)) failPlan(file.output, "an output must be a regular file");
    if (job.dryRun) checkCanBeMade(file.output);
  }
  if (!plan.report || isStream(*plan.report)) return;
  uses.addWritten(*plan.report, "the report");
  if (job.dryRun) checkCanBeMade(*plan.report);
}

}  // namespace

Plan makePlan(const Job& job) {
  const Inputs inputs = config::readsFiles(job.task) ? findInputs(job) : Inputs{{Path()}, true};
  Plan plan{.files = std::vector<PlannedFile>(inputs.files.size()), .report = job.report};
  for (std::size_t i = 0; i < plan.files.size(); ++i) {
    std::error_code error;
    const std::uint64_t bytes = std::filesystem::file_size(inputs.files[i], error);
    plan.files[i].input = inputs.files[i];
    plan.files[i].inputBytes = error ? 0 : bytes;
  }
  if (config::writesFiles(job.task) && job.output) nameOutputs(job, *job.output, inputs.isOnePlainName, plan.files);
  if (job.task == Task::verify && job.against) nameOriginals(job, *job.against, plan.files);
  if (job.shard && plan.report && !isStream(*plan.report)) plan.report = reportOfShard(*plan.report, *job.shard);
  checkPaths(job, plan);
  if (job.shard) plan.files = filesOfShard(plan.files, *job.shard);
  for (std::size_t i = 0; i < plan.files.size(); ++i) plan.files[i].index = i;
  return plan;
}

std::vector<std::size_t> largestFirst(const std::vector<PlannedFile>& files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return files[i].inputBytes; });
  return order;
}

bool isStream(const Path& path) {
  // /dev/stdout may lead to a regular file, which the shell has open.
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored) || path.parent_path() == "/dev" || path.parent_path() == "/dev/fd";
}

}  // namespace tpczip::app
