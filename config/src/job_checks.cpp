#include "config/choices.hpp"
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
  if (job.frames && job.frames->empty()) failJob("frames: the list is empty; null selects every frame");
}

void checkFilters(const DecompressionSettings& settings) {
  const Filters& filters = settings.filters;
  if (settings.withTracks && filters.any()) {
    failJob("decompression.with_tracks: cannot be used with a filter, which would drop the tracks' hits");
  }
}

template <class List>
void checkGridList(const std::string& key, const List& list) {
  if (list && list->empty()) failJob("tune." + key + ": the list is empty; null uses compression." + key);
}

void checkGrid(const TuneGrid& grid) {
  checkGridList("sort_order", grid.sortOrder);
  checkGridList("rejection", grid.rejection);
  checkGridList("reject_qpt_b5", grid.rejectQPtB5);
  checkGridList("charge_bits", grid.chargeBits);
  checkGridList("width_bits", grid.widthBits);
  checkGridList("find_tracks", grid.findTracks);
}

}  // namespace

void checkJob(const Job& job) {
  try {
    if (job.audit && !canBeAudited(job.task)) {
      failJob("audit: takes a job of compress, import or repack, but this is one of " + std::string(nameOf(job.task)) +
              "; `tpczip run` runs it, and `tpczip verify FILE...` checks compressed files");
    }
    checkFiles(job);
    if (job.audit && job.dryRun)
      failJob("dry_run: an audit writes nothing anyway, and cannot answer without reading all");
    if (job.task == Task::decompress) checkFilters(job.decompression);
    if (job.task == Task::tune) checkGrid(job.tune);
  } catch (const Error& error) {
    throw job.file.empty() ? error : error.within(job.file.string());
  }
}

}  // namespace tpczip::config
