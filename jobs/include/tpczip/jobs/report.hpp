#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tpczip/error.hpp"
#include "tpczip/header.hpp"
#include "tpczip/jobs/plan.hpp"

// What became of a job, of its files and of their frames.
namespace tpczip::jobs {

struct ClusterCounts {
  std::uint64_t input = 0;
  std::uint64_t attached = 0;
  std::uint64_t unattached = 0;
  std::uint64_t rejected = 0;
  std::uint64_t filtered = 0;
  std::uint64_t lost = 0;  ///< By O2's track model, as are the next.
  std::uint64_t clamped = 0;
  std::uint64_t cappedValues = 0;

  ClusterCounts& operator+=(const ClusterCounts& other) {
    using Self = ClusterCounts;
    for (const auto count : {&Self::input, &Self::attached, &Self::unattached, &Self::rejected, &Self::filtered,
                             &Self::lost, &Self::clamped, &Self::cappedValues}) {
      this->*count += other.*count;
    }
    return *this;
  }
};

struct StageSeconds {
  double read = 0;
  double transform = 0;  ///< Between clusters and columns, both in host memory.
  double coding = 0;     ///< Deflate or ANS of the compressed columns.
  double verify = 0;     ///< Decoding that is only a check.
  double write = 0;
  std::map<std::string, double> kernels;

  StageSeconds& operator+=(const StageSeconds& more) {
    using Self = StageSeconds;
    for (const auto stage : {&Self::read, &Self::transform, &Self::coding, &Self::verify, &Self::write})
      this->*stage += more.*stage;
    for (const auto& [name, seconds] : more.kernels) kernels[name] += seconds;
    return *this;
  }
};

struct FrameResult {
  std::string name;
  std::string digest;      ///< Empty for a frame that is not compressed, and so is the next.
  std::string truncation;  ///< What was truncated, in words.
  ClusterCounts clusters;
  std::uint64_t foundTracks = 0;
  std::string o2Variant;  ///< Empty without O2's track model.
  std::optional<Witnesses> witnesses;
  StageSeconds seconds;
  unsigned rank = 0;
  unsigned queue = 0;  ///< Which of the rank's queues of kernels coded it.
};

/// What `inspect`, `tune` or `estimate` has found. Both are safe to print, and empty for any other task.
struct FileFindings {
  std::string json;
  std::string tables;
};

struct SkimCounts {
  std::uint64_t frames = 0;
  std::uint64_t tracks = 0;
  std::uint64_t attached = 0;
  std::uint64_t unattached = 0;

  bool operator==(const SkimCounts&) const = default;
  SkimCounts& operator+=(const SkimCounts& more) {
    return *this = {frames + more.frames, tracks + more.tracks, attached + more.attached, unattached + more.unattached};
  }
};

struct SkimResult {
  SkimCounts before;
  SkimCounts after;
  std::set<std::string> notSkimmed;  ///< The other detectors, whose entries were copied whole.
};

enum class FileStatus : std::uint8_t { done, skipped, failed, planned };

struct FileResult {
  std::size_t index = 0;  ///< In the plan.
  Step step = Step::file;
  config::Path part;                          ///< For that step.
  O2Variant o2Variant = O2Variant::standard;  ///< For an input that is one of O2's files.
  FileStatus status = FileStatus::done;
  std::vector<std::string> errors;           ///< A check names every bad frame.
  ErrorKind errorKind = ErrorKind::badData;  ///< If it has failed.
  std::uint64_t bytes = 0;                   ///< Of the output.
  bool verified = false;                     ///< By this job.
  bool verifiedWhenWritten = false;
  unsigned rank = 0;
  std::uint64_t nFrames = 0;
  std::uint64_t memoryBytes = 0;         ///< What its largest frame needs.
  std::uint64_t overlapMemoryBytes = 0;  ///< The same with overlap.
  std::vector<std::string> warnings;
  std::vector<FrameResult> frames;
  std::vector<std::string> missingFrames;  ///< Those that a salvage left out.
  std::set<std::string> notKept;           ///< For an audit: the format's standing exceptions that apply, in words.
  FileFindings findings;
  std::vector<Part> parts;  ///< If the file was cut, in which case it has not ended.
  std::optional<SkimResult> skim;
};

struct FileReport {
  PlannedFile file;
  FileResult result;
};

struct FileProgress {
  std::size_t index = 0;  ///< In the plan.
  double share = 0;
};

struct Progress {
  std::size_t filesEnded = 0;
  std::size_t files = 0;
  double share = 0;  ///< From 0 to 1. The frames of open files count too.
  double seconds = 0;

  /// Such as "3 of 7 files".
  [[nodiscard]] std::string filesText() const;
  /// The same, with the share and the time.
  [[nodiscard]] std::string text() const;
};

enum class JobStatus : std::uint8_t { done, failed, stopped };

struct Report {
  JobStatus status = JobStatus::done;
  bool isWrongCall = false;  ///< A file has failed because the job does not suit it.
  std::string error{};       ///< Why the job's report file could not be written, if so.
  Progress progress{};
  std::vector<FileReport> files{};  ///< Those that have ended, in the order of the plan.
  std::string summary{};            ///< The totals that end a run of the executable. It is safe to print.
  FileFindings estimate{};          ///< Of that task, for all files together.
  std::string json{};               ///< All of it, as `--report` writes it.
};

/// The log's line for a file that did not fail.
std::string describeFile(const config::Job& job, const FileReport& ended);

/// Names and errors come from files. This writes each byte of theirs that could act on a terminal as \xNN.
std::string safeToPrint(std::string_view text);

/// The exception that is being handled, as an Error.
Error currentError();

}  // namespace tpczip::jobs
