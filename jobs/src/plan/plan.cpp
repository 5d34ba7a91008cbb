#include "plan/plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "config/choices.hpp"
#include "config/idle_keys.hpp"
#include "estimate/sample.hpp"
#include "plan/frame_selection.hpp"
#include "plan/inputs.hpp"
#include "plan/shards.hpp"
#include "plan/skim_plan.hpp"
#include "plan/write_gate.hpp"
#include "report/text.hpp"
#include "tpczip/error.hpp"

namespace tpczip::jobs {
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

/// Whether the last part of a name tells files apart, as in run.root.1 or dump.2, and not kinds of file.
bool endsInSerial(const Path& name) {
  const std::string ending = name.extension();
  if (ending.size() < 2 || ending == ".root") return false;
  return name.stem().extension() == ".root" || ending.find_first_not_of("0123456789", 1) == std::string::npos;
}

Path outputInFolder(const Job& job, const Path& folder, const Path& input, const Surveyor& survey) {
  if (job.task == Task::simulate) return folder / "simulated.h5";
  Path output = folder / nameInFolder(job, input);
  const Path asCtfFile = output.parent_path() / nameOfCtfFileFor(output);
  const bool skims = job.task == Task::skim;
  if (skims && !skimsToArchive(job, input, {})) return endsIn(input, kHdf5Endings) ? asCtfFile : output;
  const bool archives = job.task == Task::importO2 || (skims && !endsIn(input, kHdf5Endings));
  if (archives && endsInSerial(input)) return output += ".h5";
  if (archives || (job.task == Task::decompress && input.extension() == ".root")) output.replace_extension(".h5");
  if (job.task != Task::exportO2) return output;
  if (!exportsCtfFile(job, [&] { return survey(input).holdsCtfFile; })) return output.replace_extension(".o2bin");
  // Some of its frames must not pass for the original.
  const FileSurvey found = survey(input);
  return !found.ctfName.empty() && selectsAll(job, found.frames) ? output.replace_filename(found.ctfName) : asCtfFile;
}

void nameOutputs(const Job& job, const Path& out, bool isOnePlainName, const Surveyor& survey,
                 std::vector<PlannedFile>& files) {
  const bool isNamed = isOnePlainName && out.has_filename() && !isFolder(out);
  std::error_code ignored;
  if (!isNamed && !isFolder(out) && std::filesystem::exists(realPath(out), ignored)) {
    failPlan(out, "is a file, but the output of this job is a folder");
  }
  for (PlannedFile& file : files) {
    file.output = isNamed ? out : outputInFolder(job, out, file.input, survey);
    file.outputIsNamed = isNamed;
    if (job.task == Task::skim && isNamed) skimsToArchive(job, file.input, out);  // It refuses a misleading name.
  }
}

void nameOriginals(const Job& job, const Path& against, const Surveyor& survey, std::vector<PlannedFile>& files) {
  const bool inFolder = isFolder(against) || !against.has_filename();
  for (PlannedFile& file : files) {
    file.original = inFolder ? against / nameInFolder(job, file.input) : against;
    Path ctf = Path(file.original).replace_extension(".root");
    if (inFolder && !entryExists(file.original) && !entryExists(ctf)) ctf.replace_filename(survey(file.input).ctfName);
    if (inFolder && isRootFile(ctf) && (survey(file.input).holdsCtfFile || !std::filesystem::exists(file.original)))
      file.original = ctf;
  }
}

/// Gives each original that the job's folders and patterns stand for, but that has no archive, an entry that will fail.
void addMissingArchives(const Job& job, const Path& against, const Surveyor& survey, std::vector<PlannedFile>& files) {
  if (!isFolder(against)) return;
  std::set<Path> compared;
  for (const PlannedFile& file : files) compared.insert(realEntry(file.original));
  for (const Path& input : job.input) {
    if (!isFolder(input) && (!hasWildcard(input) || std::filesystem::exists(input))) continue;
    const Path pattern = nameInFolder(job, isFolder(input) ? input / "*" : input);
    for (const Path& original : originalsMatching(against / pattern)) {
      if (!compared.insert(realEntry(original)).second || survey(original).isCompressed ||
          survey(original).isDictionary)
        continue;
      PlannedFile& file = files.emplace_back();
      file.input = (job.inputRoot ? *job.inputRoot : (isFolder(input) ? input : input.parent_path())) /
                   original.lexically_relative(against);
      if (original.extension() == ".root") file.input.replace_extension(".h5");
      file.original = original;
    }
  }
}

std::vector<Path> pathsWrittenFor(const Job& job, const PlannedFile& file, const Surveyor& survey) {
  if (file.output.empty()) return {};
  if (job.task != Task::exportO2 || file.outputIsNamed ||
      exportsCtfFile(job, [&] { return survey(file.input).holdsCtfFile; }))
    return {file.output};
  const std::vector<std::string> all = survey(file.input).frames;
  std::vector<Path> paths;
  for (const std::string& frame : job.frames ? selectFrames(all, *job.frames).names : all)
    paths.push_back(pathOfBuffer(file, frame, all.size()));
  return paths;
}

void checkPaths(const Job& job, const Plan& plan, const std::vector<Path>& dictionaries, const Surveyor& survey) {
  std::vector<std::pair<Path, std::string>> outputs;
  for (const PlannedFile& file : plan.files) {
    const std::string use = file.input.empty() ? "the output" : "the output of " + file.input.string();
    for (const Path& path : pathsWrittenFor(job, file, survey)) outputs.emplace_back(path, use);
  }
  // Finding the links takes a look into every input, so it is done only where something can be replaced.
  const bool replaces = job.overwrite != config::Overwrite::no && !job.audit &&
                        std::ranges::any_of(outputs, [](const auto& output) { return entryExists(output.first); });
  WriteGate gate(job.dryRun);
  for (const Path& path : {job.inputList.value_or(Path()), job.windows.value_or(Path()), job.file})
    gate.addRead(path, "the input " + path.string());
  for (const Path& path : dictionaries) gate.addRead(path, "the input " + path.string());
  for (const PlannedFile& file : plan.files) {
    for (const Path& path : {file.input, file.original}) gate.addRead(path, "the input " + path.string());
    if (!replaces || file.input.empty()) continue;
    for (const Path& path : survey(file.input).linked)
      gate.addRead(path, "a file that the input " + file.input.string() + " links to");
  }
  for (const auto& [path, use] : outputs) gate.addOutput(path, use);
  if (plan.report) gate.addReport(*plan.report);
}

/// `all` are the files of every shard.
void findLinksAmongInputs(const Job& job, const std::vector<PlannedFile>& all, Plan& plan, const Surveyor& survey) {
  std::map<Path, std::size_t> indexOfInput;
  std::multimap<Path, std::size_t> indicesOfFile;
  for (const PlannedFile& file : plan.files) {
    indexOfInput[file.input] = file.index;
    indicesOfFile.emplace(realPath(file.input), file.index);
  }
  for (const PlannedFile& file : all) {
    Dependent dependent{file.name(), std::nullopt};
    if (indexOfInput.contains(file.input)) dependent.index = indexOfInput[file.input];
    const FileSurvey found = survey(file.input);
    // O2's files have no links.
    if (!found.hasAllLinks && job.task != Task::importO2) plan.withUnreadLinks.push_back(dependent);
    for (const Path& path : found.linked) {
      const auto [first, last] = indicesOfFile.equal_range(realPath(path));
      for (auto target = first; target != last; ++target) plan.linkedFrom.emplace(target->second, dependent);
    }
  }
}

}  // namespace

FileSurvey surveyFor(const Job& job, const Path& file) {
  FileSurvey survey = surveyFile(file);
  if (job.task == Task::estimate) survey.sizes = surveySizes(file);
  if (job.task == Task::skim) survey.spans = surveySpans(job, file);
  return survey;
}

Plan makePlan(const Job& job, const Surveyor& surveyor) {
  std::map<Path, FileSurvey> surveys;
  const Surveyor survey = [&](const Path& path) {
    return surveys.contains(path) ? surveys[path] : surveys[path] = surveyor(path);
  };
  const Inputs inputs = config::readsFiles(job.task) ? findInputs(job, survey) : Inputs{{Path()}, true};
  Plan plan{.files = std::vector<PlannedFile>(inputs.files.size()), .report = job.report};
  for (std::size_t i = 0; i < plan.files.size(); ++i) {
    std::error_code error;
    const std::uint64_t bytes = std::filesystem::file_size(inputs.files[i], error);
    plan.files[i].input = inputs.files[i];
    plan.files[i].inputBytes = error ? 0 : bytes;
  }
  if (config::streams(job) && plan.files.size() != 1)
    throw Error(ErrorKind::badArgument, "output: only one file can go to standard output, but the job has " +
                                            counted(plan.files.size(), "input"));
  if (config::writesFiles(job.task) && job.output && !config::streams(job))
    nameOutputs(job, *job.output, inputs.isOnePlainName, survey, plan.files);
  if (job.task == Task::verify && job.against) {
    nameOriginals(job, *job.against, survey, plan.files);
    addMissingArchives(job, *job.against, survey, plan.files);
  }
  if (job.shard && plan.report && !isStream(*plan.report)) plan.report = reportOfShard(*plan.report, *job.shard);
  checkPaths(job, plan, inputs.dictionaries, survey);
  if (job.task == Task::skim) checkWindows(job, plan.files, survey);
  const std::vector<PlannedFile> audited = job.audit ? plan.files : std::vector<PlannedFile>();
  if (job.shard) plan.files = filesOfShard(plan.files, *job.shard);
  if (job.task == Task::estimate) drawSample(job, surveyor, plan);
  for (std::size_t i = 0; i < plan.files.size(); ++i) plan.files[i].index = i;
  if (job.audit) findLinksAmongInputs(job, audited, plan, survey);
  plan.warnings = config::describeIdleKeys(job);
  return plan;
}

bool hasWorkForSeveral(const Job& job) {
  const std::uint64_t part = job.execution.partClusters;
  if (job.task == Task::simulate) return job.simulation.clusters * job.simulatedFrames > part;
  if (job.inputList || job.input.size() != 1 || part != config::Execution{}.partClusters) return true;
  // A file has at least a byte for each cluster. An export or a skim has no parts.
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(job.input[0], error);
  return error ? isFolder(job.input[0]) || hasWildcard(job.input[0])
               : bytes > part && job.task != Task::exportO2 && job.task != Task::skim;
}

bool replacesReport(const Path& report, const Path& earlier) {
  return !isStream(report) && realPath(report) == realPath(earlier);
}

std::string nameOfTask(Task task) { return config::nameOf(task); }

Path nameOfCtfFileFor(const Path& archive) {
  return archive.filename().replace_extension(archive.stem().extension() == ".root" ? "" : ".root");
}

bool selectsAll(const Job& job, const std::vector<std::string>& frames) {
  return !job.frames || selectFrames(frames, *job.frames).names.size() == frames.size();
}

bool exportsCtfFile(const Job& job, const std::function<bool()>& holdsCtfFile) {
  if (config::streams(job)) return true;
  if (job.format != config::Format::automatic) return job.format == config::Format::ctf;
  return !job.frames && holdsCtfFile();
}

config::Encoding encodingFor(const Job& job, const Path& input) {
  if (job.storage.encoding) return *job.storage.encoding;
  // In any other encoding, the archive of a CTF file is larger than that file.
  return isRootFile(input) ? config::Encoding::ans : config::Encoding::columns;
}

Path pathOfBuffer(const PlannedFile& file, const std::string& frame, std::size_t nFrames) {
  Path path = file.output;
  if (nFrames > 1 && !file.outputIsNamed) path.replace_extension() += "." + frame + ".o2bin";
  return path;
}

std::vector<std::size_t> largestFirst(const std::vector<PlannedFile>& files) {
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return files[i].inputBytes; });
  return order;
}

}  // namespace tpczip::jobs
