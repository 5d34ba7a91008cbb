#include "estimate/trial.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>
#include <utility>

#include "batch/source_record.hpp"
#include "plan/plan.hpp"
#include "report/text.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::jobs {
namespace {

/// Of all threads of this process.
double processorSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

bool isTriedWhole(const PlannedFile& file) {
  return !file.trial.frames.empty() && file.trial.frames.front().name.empty();
}

config::Job jobForAllFrames(const config::Job& estimate, const PlannedFile& file) {
  config::Job job = estimate;
  job.task = file.trial.task;
  job.storage.encoding = encodingFor(job, file.input);
  job.overwrite = config::Overwrite::no;
  job.salvage = false;
  return job;
}

/// A window's stored bytes are between none and all of its own, which bounds the variance of their mean.
double varianceOfRest(const RestSample& rest) {
  if (rest.sampledBytes == rest.bytes) return 0;
  const double mean = std::min(ratioOf(rest.storedBytes, rest.sampledBytes), 1.0);
  const auto bytes = static_cast<double>(rest.bytes);
  return bytes * bytes * ratioOf(mean * (1 - mean), rest.windows) * (1 - ratioOf(rest.sampledBytes, rest.bytes));
}

}  // namespace

config::Job jobOfTrial(const config::Job& estimate, const PlannedFile& file) {
  config::Job job = jobForAllFrames(estimate, file);
  if (isTriedWhole(file)) return job;
  job.frames.emplace();
  for (const Portion& frame : file.trial.frames) job.frames->push_back(frame.name);
  return job;
}

std::uint64_t Trial::memoryFor(const PlannedFile& file) {
  constexpr double kMostBytesOfCluster = 8;
  double clusters = 0;
  for (const Portion& frame : file.trial.frames) clusters += frame.predictor;
  return static_cast<std::uint64_t>(kMostBytesOfCluster * clusters);
}

config::Path Trial::start(const PlannedFile& file) {
  started_ = processorSeconds();
  record_ = OpenRecord(jobForAllFrames(estimate_, file), file.input).soFar();
  record_.hash = detail::hashBytes(record_.stamp.data(), record_.stamp.size());  // Zeros would take less room.
  output_ = Descriptor(memfd_create("tpczip-trial", MFD_CLOEXEC));
  if (output_.number() < 0) detail::failSystem("cannot make a file in memory", errno);
  return "/proc/self/fd/" + std::to_string(output_.number());
}

void Trial::noteOpened() { opened_ = written_ = processorSeconds(); }

void Trial::noteWritten(const std::string& frame) {
  const std::uint64_t before = std::exchange(bytesSoFar_, output_.size());
  bytesOfFrames_[frame] = bytesSoFar_ - before;
  written_ = processorSeconds();
}

FileFindings Trial::finish(const PlannedFile& file) {
  const std::uint64_t allBytes = std::exchange(output_, Descriptor()).size();
  const double secondsAtEnd = processorSeconds() - written_;
  double triedShare = 0;
  for (const Portion& frame : file.trial.frames) triedShare += frame.shareOfFrames;
  nlohmann::ordered_json found{
      {"task", nameOfTask(file.trial.task)}, {"frames", nlohmann::ordered_json::array()}, {"rest", nullptr}};
  for (const Portion& frame : file.trial.frames) {
    std::uint64_t bytes = isTriedWhole(file) ? allBytes : bytesOfFrames_[frame.name];
    if (bytes == 0) bytes = frame.bytes;  // It stays in the rest as it is, but is counted here.
    const double seconds = frame.shareOfFrames * (opened_ - started_ + (written_ - opened_) / triedShare);
    found["frames"].push_back(
        {{"name", frame.name}, {"chance", frame.chance}, {"output_bytes", bytes}, {"core_seconds", seconds}});
  }
  if (file.trial.rest) {
    const double unread = ratioOf(rest_.bytes - rest_.sampledBytes, rest_.sampledBytes);
    const double bytes = static_cast<double>(allBytes) - static_cast<double>(bytesSoFar_ + rest_.bytesOfFrames) +
                         unread * static_cast<double>(rest_.storedBytes);
    found["rest"] = {{"chance", file.trial.rest->chance},
                     {"output_bytes", std::llround(bytes)},
                     {"core_seconds", (1 + unread) * secondsAtEnd},
                     {"variance", varianceOfRest(rest_)}};
  }
  return {jsonText(found), ""};
}

}  // namespace tpczip::jobs
