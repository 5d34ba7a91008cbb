#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tpczip/detail/simulation_settings.hpp"
#include "tpczip/settings.hpp"
#include "tpczip/window.hpp"

namespace tpczip::config {

using Path = std::filesystem::path;

enum class Task : std::uint8_t {
  compress,
  decompress,
  repack,
  verify,
  inspect,
  simulate,
  tune,
  importO2,
  exportO2,
  estimate,
  skim
};
enum class Encoding : std::uint8_t { columns, ans };
enum class Overwrite : std::uint8_t { no, yes, stale };
enum class Format : std::uint8_t { automatic, ctf, buffer };
enum class Decoder : std::uint8_t { parallel, reference };
/// The values of O2Variant, and one more.
enum class VariantChoice : std::uint8_t { standard, angles2026, noClamps, automatic };

/// One of `count` jobs that share the inputs. `index` counts from 0.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

struct Storage {
  std::optional<Encoding> encoding = Encoding::columns;  ///< If absent, each file has its own: see `import`.
  std::uint32_t deflateLevel = 1;
};

struct Expectations {
  std::optional<float> solenoidBz;
  std::optional<std::int32_t> maxTimeBin;
};

/// The field and the frame length of some runs, for CTF files that do not record them.
struct RunRow {
  std::uint64_t firstRun = 0;
  std::uint64_t lastRun = 0;
  Expectations values{};

  /// As a job writes it: "529397" or "529397..529418".
  [[nodiscard]] std::string name() const;
};

/// What the rows say of this run, which may be nothing.
[[nodiscard]] Expectations conditionsOfRun(const std::vector<RunRow>& rows, std::uint64_t run);

struct Execution {
  std::optional<std::uint32_t> threads;
  Kernels kernels = Kernels::automatic;
  std::optional<double> memoryLimitGib;
  bool overlap = true;
  std::uint64_t partClusters = 200'000'000;
};

/// The values that `tune` combines. Where a list is absent, the job's own compression setting is used.
struct TuneGrid {
  std::optional<std::vector<SortOrder>> sortOrder;
  std::optional<std::vector<Rejection>> rejection = std::vector{Rejection::none, Rejection::A};
  std::optional<std::vector<float>> rejectQPtB5;
  std::optional<std::vector<std::uint32_t>> chargeBits = std::vector<std::uint32_t>{3, 4, 5, 0};
  std::optional<std::vector<std::uint32_t>> widthBits = std::vector<std::uint32_t>{2, 3, 0};
  std::optional<std::vector<bool>> findTracks;
};

/// docs/specs/skimming.md has the units.
struct Skim {
  std::uint32_t marginBack = 55;
  std::uint32_t marginForward = 55;
  std::optional<float> driftSpeed;
  std::optional<float> timeOffset;
  float maxEta = 1.5F;
  float maxVertexZ = 25;
  std::optional<std::uint32_t> orbitsPerFrame;  ///< If absent, each frame's own length counts.
};

/// For the frames of a new CTF file that lack them.
struct Labels {
  std::optional<std::uint64_t> run;
  std::optional<std::uint32_t> firstOrbit;
  std::optional<std::uint64_t> creationTime;
};

/// The contents of a job's file of windows, sorted and without overlaps.
struct WindowList {
  std::vector<Window> windows;
  std::uint64_t hash = 0;
};

/// All that one run does. docs/command-line.md describes each key.
struct Job {
  Path file;  ///< The job file, if there is one. It is not a key.

  std::set<std::string> givenKeys;  ///< Those that a file or a flag has set. Nor is this a key.
  int outputDescriptor = 1;         ///< Where the output "-" goes: by default to standard output. Nor is this a key.

  std::shared_ptr<const WindowList> windowList;  ///< The pipeline reads it from `windows`. Nor is this a key.

  Task task = Task::compress;
  std::vector<Path> input;  ///< Files, folders and patterns.
  std::optional<Path> inputList;
  std::optional<Path> output;
  std::optional<Path> inputRoot;
  std::optional<Path> report;
  std::optional<Path> against;
  std::optional<Path> windows;
  std::optional<std::vector<std::string>> frames;  ///< Names, and ranges written FIRST..LAST.
  std::optional<Shard> shard;
  Overwrite overwrite = Overwrite::no;
  bool salvage = false;
  Format format = Format::automatic;  ///< What `export` or `skim` writes.
  bool dropUnplaced = false;
  bool fillUnwritten = false;
  std::optional<std::vector<std::string>> notPerCluster;
  bool audit = false;  ///< In place of the task, check that its inputs may be deleted.
  bool dryRun = false;
  bool quiet = false;
  bool json = false;

  CompressionSettings compression;
  bool verify = false;
  Storage storage;
  Decoder decoder = Decoder::parallel;
  DecompressionSettings decompression;
  Expectations expect;
  VariantChoice o2Variant = VariantChoice::automatic;  ///< `compression` has the one for writing.
  bool acceptInexact = false;
  std::optional<std::vector<Path>> dictionaries;  ///< Files and folders.
  std::optional<std::vector<RunRow>> runs;        ///< No two rows share a run.
  std::uint32_t o2Modes = 7;                      ///< Those that O2 will decode exported buffers with.
  Labels labels;
  Skim skim;
  Execution execution;
  detail::SimulationSettings simulation;
  std::uint32_t simulatedFrames = 1;
  TuneGrid tune;
  std::optional<double> sample;  ///< The share of the frames that `estimate` tries.

  [[nodiscard]] bool gives(const std::string& key) const { return givenKeys.contains(key); }
};

[[nodiscard]] inline std::optional<O2Variant> variantNamedBy(VariantChoice choice) {
  return choice == VariantChoice::automatic ? std::nullopt : std::optional(static_cast<O2Variant>(choice));
}

[[nodiscard]] inline bool readsFiles(Task task) { return task != Task::simulate; }
[[nodiscard]] inline bool printsItsResult(Task task) {
  return task == Task::inspect || task == Task::tune || task == Task::estimate;
}
[[nodiscard]] inline bool writesFiles(Task task) { return task != Task::verify && !printsItsResult(task); }
[[nodiscard]] inline bool canBeAudited(Task task) {
  return task == Task::compress || task == Task::importO2 || task == Task::repack || task == Task::skim;
}

[[nodiscard]] inline bool writesFiles(const Job& job) { return writesFiles(job.task) && !job.audit; }
/// Whether the job's output is "-", and so no file.
[[nodiscard]] inline bool streams(const Job& job) { return job.output == "-"; }
[[nodiscard]] inline bool salvages(const Job& job) { return writesFiles(job) && job.salvage; }

}  // namespace tpczip::config
