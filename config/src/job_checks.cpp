#include <nlohmann/json.hpp>

#include "config/choices.hpp"
#include "config/job_json.hpp"
#include "text.hpp"
#include "tpczip/config/job_reader.hpp"

namespace tpczip::config {
namespace {

void checkFiles(const Job& job) {
  const std::string task = nameOf(job.task);
  if (readsFiles(job.task) && job.input.empty() && !job.inputList) {
    failJob("input: " + task + " needs an input file");
  }
  if (writesFiles(job.task) && !job.output) failJob("output: " + task + " needs an output (-o OUT)");
  if (streams(job) && job.task != Task::exportO2) {
    failJob(R"(output: "-" is not a path, and only export can write to standard output; "./-" is a file of that name)");
  }
  if (streams(job) && (job.frames || job.format == Format::buffer))
    failJob("output: only a whole CTF file can go to standard output, and neither buffers nor chosen frames");
  if (streams(job) && job.shard)
    failJob("shard: only one file can go to standard output, so there is nothing to share");
  if (job.frames && job.task == Task::estimate) failJob("frames: an estimate chooses its own; see estimate.sample");
  if (job.frames && job.frames->empty()) failJob("frames: the list is empty; null selects every frame");
}

void checkSkim(const Job& job) {
  if (!job.windows) failJob("windows: skim needs a list of windows (--windows FILE)");
  if (!job.skim.driftSpeed || !job.skim.timeOffset) {
    failJob(std::string(job.skim.driftSpeed ? "skim.time_offset" : "skim.drift_speed") +
            ": is in no file, and a wrong one cuts off good clusters; give the run's drift speed in cm/us with "
            "--drift-speed, and its time offset in us with --time-offset");
  }
  if (job.format == Format::buffer) failJob("format: skim writes CTF files and their archives, and no buffers");
  if (job.format == Format::ctf && job.storage.encoding)
    failJob("format: ctf asks for a CTF file, but storage.encoding asks for an archive");
}

void checkGrid(const Job& job) {
  const nlohmann::ordered_json grid = toJson(job).at("tune");
  for (const auto& [name, list] : grid.items()) {
    if (list.is_array() && list.empty())
      failJob(("tune." + name).append(": the list is empty; null uses compression.").append(name));
  }
}

}  // namespace

void checkJob(const Job& job) {
  try {
    if (job.audit && !canBeAudited(job.task)) {
      failJob("audit: takes a job of compress, import, repack or skim, but this is one of " +
              std::string(nameOf(job.task)) +
              "; `tpczip run` runs it, and `tpczip verify FILE...` checks compressed files");
    }
    checkFiles(job);
    if (job.audit && job.dryRun)
      failJob("dry_run: an audit writes nothing anyway, and cannot answer without reading all");
    if (job.task == Task::decompress && job.decompression.withTracks && job.decompression.filters.cutsOnCharge())
      failJob("decompression.with_tracks: cannot be used with a cut on charge, which would drop the tracks' hits");
    if (job.task == Task::tune) checkGrid(job);
    if (job.task == Task::skim) checkSkim(job);
  } catch (const Error& error) {
    throw job.file.empty() ? error : error.within(job.file.string());
  }
}

}  // namespace tpczip::config
