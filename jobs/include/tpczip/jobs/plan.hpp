#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tpczip/config/job.hpp"
#include "tpczip/file_survey.hpp"

namespace tpczip::jobs {

/// Some frames of a large file, which are coded into a file of their own and then copied into the output.
struct Part {
  config::Path path;
  std::vector<std::string> frames;
  std::string inputStamp;              ///< That of the input when it was cut.
  std::vector<config::Path> inputs{};  ///< The input, and the files that it links to.
};

enum class Step : std::uint8_t {
  file,  ///< All of it, unless it turns out to be large enough to cut.
  part,
  join,  ///< Once its parts have been written.
};

/// What an estimate may try: a frame, or the rest of a file beside its frames.
struct Portion {
  std::string name{};        ///< Of a frame. Without one, it stands for all of a file whose frames are not known.
  std::uint64_t bytes = 0;   ///< Of a frame's values in the input.
  double weight = 0;         ///< About its bytes, but never 0.
  double predictor = 0;      ///< What else its output grows with: a frame's clusters, or the other detectors' bytes.
  double shareOfFrames = 1;  ///< By weight, among those of its file.
  double chance = 0;         ///< With which it came into the sample.
};

struct PlannedTrial {
  config::Task task = config::Task::compress;  ///< The one that takes this kind of file.
  std::vector<Portion> frames{};
  std::optional<Portion> rest{};
};

/// Sums over some portions.
struct Totals {
  double count = 0;
  double weight = 0;
  double predictor = 0;

  Totals& operator+=(const Totals& more) {
    return *this = {count + more.count, weight + more.weight, predictor + more.predictor};
  }
};

/// An input of an estimate, by its metadata.
struct CountedInput {
  config::Path input;
  std::uint64_t bytes = 0;
  std::uint64_t frames = 0;
  std::map<std::string, std::uint64_t> detectors{};  ///< The bytes of each.
  // Its portions that were not certain to come into the sample, whether they did or not.
  Totals framesLeftToChance{};
  Totals restLeftToChance{};
};

/// The unit of work and of restart. A path that the task does not have is empty.
struct PlannedFile {
  std::size_t index = 0;  ///< In the plan.
  config::Path input;
  config::Path output;
  config::Path original;       ///< What `verify` compares with.
  bool outputIsNamed = false;  ///< The user named this very file, not its folder.
  std::uint64_t inputBytes = 0;
  Step step = Step::file;
  Part part;               ///< For that step.
  bool isSuspect = false;  ///< A worker died while it had this file, so the next says which frame it is in.
  std::map<std::string, std::string> fatalFrames;  ///< Those that a salvage leaves out unread, with what they did.
  O2Variant o2Variant = O2Variant::standard;       ///< For a part and the join: what was chosen when the file was cut.
  PlannedTrial trial;                              ///< For an estimate.

  /// The name that messages give it.
  [[nodiscard]] std::string name() const { return input.empty() ? output : input; }
};

/// Why a worker asks for a file.
enum class Demand : std::uint8_t {
  readAhead,  ///< It still has frames in hand.
  idle,
};

/// An input that may need others, which are therefore safe to delete only if it is.
struct Dependent {
  std::string name;
  std::optional<std::size_t> index;  ///< In the plan. Nothing if another shard has it.
};

struct Plan {
  std::vector<PlannedFile> files;  ///< Those of this shard.
  std::optional<config::Path> report;
  /// For an audit: the index of each file that other inputs link to, with those.
  std::multimap<std::size_t, Dependent> linkedFrom{};
  /// For an audit: the inputs whose links cannot all be read, so that they may lead to any other.
  std::vector<Dependent> withUnreadLinks{};
  std::vector<std::string> warnings{};  ///< Of keys that have no effect.
  std::vector<CountedInput> census{};   ///< For an estimate, whose `files` are only its trials.
};

/// Opens an input to see what it holds.
using Surveyor = std::function<FileSurvey(const config::Path&)>;

/// What the plan of this job must know of a file. It opens the file, so it is for a worker.
FileSurvey surveyFor(const config::Job& job, const config::Path& file);

/// Throws if two outputs would collide, or one would replace something that the job reads. Writes nothing.
Plan makePlan(const config::Job& job, const Surveyor& survey);

/// The files that the job's names, folders and patterns stand for, each once. Throws for one that gives no file.
std::vector<config::Path> inputsOf(const config::Job& job);

/// Before an output replaces a file: throws if that is of another kind. A file of no known kind may be a damaged
/// output. It opens the file, so it is for a worker.
void checkMayReplace(const config::Path& output, FileFormat contents);

/// Whether several processes could share the job. It opens no file, so all of them agree without asking each other.
bool hasWorkForSeveral(const config::Job& job);

/// Equal for jobs that do the same, with however many threads and however much memory.
std::uint64_t fingerprintOf(const config::Job& job);

/// Whether a report that is written to `report` would replace the one at `earlier`.
bool replacesReport(const config::Path& report, const config::Path& earlier);

/// What a job file and the command line call it.
std::string nameOfTask(config::Task task);

}  // namespace tpczip::jobs
