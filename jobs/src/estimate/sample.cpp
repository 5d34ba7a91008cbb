#include "estimate/sample.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "report/text.hpp"

namespace tpczip::jobs {
namespace {

// Unless the job names a share.
constexpr double kUsualShareTried = 0.1;
constexpr double kFewestFramesTried = 20;
constexpr double kMostFramesTried = 200;

/// What a file has beside its frames is quickly tried, and differs much more from file to file.
constexpr std::size_t kFewestRestsTried = 200;

/// Fewer say nothing of their own spread.
constexpr std::size_t kFewestTakenByChance = 3;

/// A trial's output lies in memory, so it ends after so much input.
constexpr double kMostBytesOfTrial = 256 << 20;

/// About what a frame or a file takes beside its values. It gives an empty one a chance too.
constexpr double kBytesAroundValues = 4096;

struct Candidate {
  std::size_t file;
  Portion portion;
};

config::Task taskToTry(const config::Path& input, FileFormat format) {
  const bool isOfO2 = format == FileFormat::root || format == FileFormat::o2Buffer || format == FileFormat::o2Dump ||
                      (format == FileFormat::unknown && input.extension() == ".root");
  return isOfO2 ? config::Task::importO2 : config::Task::compress;
}

/// Gives the bytes of the input, whose values may lie in other files.
std::uint64_t addCandidates(const PlannedFile& file, std::size_t index, const FileSizes& sizes,
                            std::vector<Candidate>& frames, std::vector<Candidate>& rests) {
  const auto fileBytes = static_cast<double>(file.inputBytes);
  if (!sizes.isReadable || sizes.format == FileFormat::o2Buffer || sizes.format == FileFormat::o2Dump) {
    // A file that cannot be read is always tried, so that its task says what is wrong.
    frames.push_back({index, {.weight = fileBytes + kBytesAroundValues, .chance = sizes.isReadable ? 0.0 : 1.0}});
    return file.inputBytes;
  }
  std::uint64_t values = 0;
  for (const FrameSize& frame : sizes.frames) values += frame.bytes;
  const double weights = static_cast<double>(values) + kBytesAroundValues * static_cast<double>(sizes.frames.size());
  for (const FrameSize& frame : sizes.frames) {
    const double weight = static_cast<double>(frame.bytes) + kBytesAroundValues;
    frames.push_back({index, {frame.name, frame.bytes, weight, static_cast<double>(frame.clusters), weight / weights}});
  }
  double otherDetectors = 0;
  for (const auto& [name, bytes] : sizes.detectors) otherDetectors += name == "TPC" ? 0 : static_cast<double>(bytes);
  const double rest = std::max(fileBytes - static_cast<double>(values), 0.0);
  rests.push_back({index, {.weight = rest + kBytesAroundValues, .predictor = otherDetectors}});
  return std::max(file.inputBytes, sizes.format == FileFormat::root ? 0 : values);
}

std::size_t framesToTry(const config::Job& job, std::size_t frames) {
  const auto all = static_cast<double>(frames);
  const double wanted =
      job.sample ? *job.sample * all : std::clamp(kUsualShareTried * all, kFewestFramesTried, kMostFramesTried);
  return static_cast<std::size_t>(std::llround(wanted));
}

/// Gives each portion a chance in proportion to its weight, and takes for certain those for which that is 1 or more.
/// Gives the others, of which one in each `step` of weight is to be taken.
std::span<Candidate*> takeHeaviest(std::span<Candidate*> left, std::size_t wanted, double& step) {
  std::ranges::stable_sort(left, std::greater{}, [](const Candidate* each) { return each->portion.weight; });
  double weight = 0;
  for (const Candidate* each : left) weight += each->portion.weight;
  for (; !left.empty(); left = left.subspan(1), --wanted) {
    wanted = std::max(wanted, kFewestTakenByChance);
    step = weight / static_cast<double>(wanted);
    Portion& heaviest = left.front()->portion;
    if (left.size() > wanted && heaviest.weight < step) break;
    heaviest.chance = 1;
    weight -= heaviest.weight;
  }
  return left;
}

/// Leaves only the sample, in the same order. Of those that are not certain it lays like ones side by side, and takes
/// one at even steps of weight, so that each kind is tried in its proportion.
void keepSample(std::vector<Candidate>& all, std::size_t wanted, Plan& plan, Totals CountedInput::* leftToChance) {
  std::vector<Candidate*> open;
  for (Candidate& each : all) {
    if (each.portion.chance == 0) open.push_back(&each);
  }
  double step = 0;
  const std::span<Candidate*> others = takeHeaviest(open, wanted, step);
  std::ranges::stable_sort(others, {}, [&](const Candidate* each) {
    return std::tuple(plan.files[each->file].trial.task, each->portion.predictor / each->portion.weight);
  });
  double toNext = step / 2;
  for (Candidate* each : others) {
    Portion& portion = each->portion;
    plan.census[each->file].*leftToChance += {1, portion.weight, portion.predictor};
    toNext -= portion.weight;
    if (toNext >= 0) continue;
    portion.chance = portion.weight / step;
    toNext += step;
  }
  std::erase_if(all, [](const Candidate& each) { return each.portion.chance == 0; });
}

std::vector<PlannedFile> trialsOf(const std::vector<PlannedFile>& files, std::span<const Candidate> frames,
                                  std::span<const Candidate> rests) {
  std::vector<PlannedFile> trials;
  for (std::size_t file = 0; file < files.size(); ++file) {
    const std::size_t first = trials.size();
    for (double bytes = 0; !frames.empty() && frames.front().file == file; frames = frames.subspan(1)) {
      const Portion& frame = frames.front().portion;
      bytes += frame.weight;
      if (trials.size() == first || bytes > kMostBytesOfTrial) {
        trials.push_back(files[file]);
        bytes = frame.weight;
      }
      trials.back().trial.frames.push_back(frame);
    }
    if (rests.empty() || rests.front().file != file) continue;
    if (trials.size() == first) trials.push_back(files[file]);
    trials.back().trial.rest = rests.front().portion;
    rests = rests.subspan(1);
  }
  return trials;
}

}  // namespace

void drawSample(const config::Job& job, const Surveyor& survey, Plan& plan) {
  std::vector<Candidate> frames;
  std::vector<Candidate> rests;
  for (std::size_t index = 0; index < plan.files.size(); ++index) {
    PlannedFile& file = plan.files[index];
    const FileSizes sizes = survey(file.input).sizes;
    file.trial.task = taskToTry(file.input, sizes.format);
    const std::size_t framesBefore = frames.size();
    const std::uint64_t bytes = addCandidates(file, index, sizes, frames, rests);
    plan.census.push_back({file.input, bytes, frames.size() - framesBefore, sizes.detectors});
    if (sizes.format != FileFormat::root) plan.census.back().detectors["TPC"] = bytes;
  }
  const std::size_t wanted = framesToTry(job, frames.size());
  const std::size_t restsWanted = job.sample == 1.0 ? rests.size() : std::max(wanted, kFewestRestsTried);
  keepSample(frames, wanted, plan, &CountedInput::framesLeftToChance);
  keepSample(rests, restsWanted, plan, &CountedInput::restLeftToChance);
  plan.files = trialsOf(plan.files, frames, rests);
}

}  // namespace tpczip::jobs
