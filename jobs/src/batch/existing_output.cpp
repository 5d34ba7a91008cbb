#include "batch/existing_output.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "batch/source_record.hpp"
#include "config/idle_keys.hpp"
#include "plan/inputs.hpp"
#include "plan/skim_plan.hpp"
#include "plan/source_settings.hpp"
#include "report/frame_description.hpp"
#include "report/inexactness.hpp"
#include "report/text.hpp"
#include "tpczip/cluster_reader.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::jobs {
namespace {

[[noreturn]] void failExisting(const PlannedFile& file, const std::string& cause, const char* flag = "--overwrite") {
  throw Error(ErrorKind::io, file.output.string() + ": exists and " + cause + "; " + flag + " would replace it");
}

/// Only a skim records its source in a CTF file.
std::unique_ptr<FrameSource> openOwnFile(const config::Job& job, const config::Path& path) {
  IoOptions io;
  io.dropUnplaced = true;  // Nothing is made from it.
  return openSource(path, {io}, job.task == config::Task::skim && isRootFile(path) ? Formats::ofO2 : Formats::ofTpczip);
}

std::unique_ptr<FrameSource> openExisting(const config::Job& job, const PlannedFile& file) {
  constexpr const char* kUnreadable = "cannot be read as an output of tpczip";
  std::unique_ptr<FrameSource> output;
  try {
    output = openOwnFile(job, file.output);
  } catch (const Error&) {
    failExisting(file, kUnreadable);
  }
  if (output->info().hasDamagedRoot) failExisting(file, kUnreadable);
  return output;
}

bool isOfRelease1(const SourceInfo& output) { return output.writerVersion.starts_with("tpczip 1."); }

/// Whether the frame has attached clusters of O2's that were taken to be of the standard variant.
bool restsOnStandardVariant(const FrameHeader& header) {
  return header.trackModel == trackModelOf(O2Variant::standard) && !header.settingsKnown && header.nTracks != 0;
}

bool countsSpeakForStandard(const CompressedFrameInfo& info) {
  FrameResult frame;
  describeFrame(info, frame);
  return info.witnesses && !inexactnessOf(frame);
}

/// Whether an output whose record has the standard variant is as good as one that `auto` would make.
bool standardVariantWillDo(const config::Job& job, const PlannedFile& file) {
  const auto output = openOwnFile(job, file.output);
  const SourceInfo& made = output->info();
  if (job.task != config::Task::decompress) {
    return made.kind == FileKind::clusters || std::ranges::all_of(made.frames, [&](const std::string& frame) {
             const CompressedFrameInfo info = output->compressedInfo(frame);
             return !restsOnStandardVariant(info.header) || countsSpeakForStandard(info);
           });
  }
  if (isRootFile(file.input)) return false;
  // An archive decodes with its own variant, but release 1 gave the clusters without counting the witnesses.
  if (!isOfRelease1(made)) return true;
  const std::set<std::string> written(made.frames.begin(), made.frames.end());
  const auto input = openOwnFile(job, file.input);
  return input->info().kind == FileKind::clusters ||
         std::ranges::none_of(input->info().frames, [&](const std::string& frame) {
           return written.contains(frame) && restsOnStandardVariant(input->compressedInfo(frame).header);
         });
}

std::optional<std::string> differenceFromJob(const config::Job& job, const PlannedFile& file,
                                             const SourceRecord& recorded) {
  return differenceInSettings(recorded.settings, job, [&] { return standardVariantWillDo(job, file); });
}

config::Expectations conditionsOfStored(FrameSource& output, const std::string& frame) {
  const auto conditionsIn = [](const auto& info) { return config::Expectations{info.solenoidBz, info.maxTimeBin}; };
  return output.info().kind == FileKind::clusters ? conditionsIn(output.clusterInfo(frame))
                                                  : conditionsIn(output.compressedInfo(frame).header);
}

/// By the output alone, so that a finished input is seldom opened again.
bool agreesWithRuns(const config::Job& job, FrameSource& output, const std::string& frame) {
  const std::vector<Array> labels = output.contentsOf(frame).attributes;
  const auto label = std::ranges::find(labels, "run", &Array::name);
  std::uint64_t run = 0;
  if (label == labels.end() || label->bytes.size() != sizeof run) return false;
  std::memcpy(&run, label->bytes.data(), sizeof run);
  const config::Expectations row = config::conditionsOfRun(*job.runs, run);
  const config::Expectations stored = conditionsOfStored(output, frame);
  return (!row.solenoidBz || row.solenoidBz == stored.solenoidBz) &&
         (!row.maxTimeBin || row.maxTimeBin == stored.maxTimeBin);
}

/// Whether the job's table gives one of the output's frames other values than it has. No other row counts.
std::optional<std::string> differenceInRuns(const config::Job& job, const PlannedFile& file) {
  if (!job.runs || !config::isUsedByTask("o2.runs", job.task)) return std::nullopt;
  const auto output = openOwnFile(job, file.output);
  std::unique_ptr<FrameSource> input;
  for (const std::string& frame : output->info().frames) {
    if (agreesWithRuns(job, *output, frame)) continue;
    if (!input && !isRootFile(file.input)) break;
    if (!input) input = openSource(file.input, sourceOptionsOf(job), Formats::ofO2);
    const Conditions now = input->conditionsFromRun(frame);
    const config::Expectations then = conditionsOfStored(*output, frame);
    const auto differenceIn = [&](const char* key, const std::string& before, const std::string& asked) {
      return joined(
          {"was made with other settings (o2.runs: the", key, "of", frame, "was", before + ", now", asked + ")"}, " ");
    };
    if (now.solenoidBz && now.solenoidBz != then.solenoidBz)
      return differenceIn("solenoid_bz", shortestText(*then.solenoidBz), shortestText(*now.solenoidBz));
    if (now.maxTimeBin && now.maxTimeBin != then.maxTimeBin)
      return differenceIn("max_time_bin", std::to_string(*then.maxTimeBin), std::to_string(*now.maxTimeBin));
  }
  return std::nullopt;
}

std::optional<std::string> differenceInSource(const config::Job& job, const PlannedFile& file,
                                              const SourceRecord& recorded, Trust trust, const IoOptions& io) {
  if (auto difference = differenceFromJob(job, file, recorded)) return difference;
  if (auto difference = differenceInInput(file, recorded, trust, io)) return difference;
  return differenceInRuns(job, file);
}

/// The input is not read, so this holds the output's frames to the job's expectations.
FrameResult describeDoneFrame(const TaskSetup& setup, FrameSource& output, const std::string& name,
                              FileResult& result) {
  FrameResult frame;
  frame.name = name;
  frame.rank = result.rank;
  const auto check = [&](const auto& info) {
    detail::within(placeOf(setup.file.output, name),
                   [&] { checkExpectations(setup.job.expect, info.solenoidBz, info.maxTimeBin); });
  };
  if (output.info().kind == FileKind::clusters) {
    const ClusterFrameInfo info = output.clusterInfo(name);
    check(info);
    frame.clusters.input = info.shape.clusters;
    return frame;
  }
  const CompressedFrameInfo info = output.compressedInfo(name);
  check(info.header);
  describeFrame(info, frame);
  result.verifiedWhenWritten = result.verifiedWhenWritten && (info.verified || output.info().isFromO2);
  return frame;
}

/// A decompressed file has neither the digests nor all of the counts.
void describeFromCompressedInput(const config::Job& job, const PlannedFile& file, std::vector<FrameResult>& frames) {
  if (formatOf(file.input) != FileFormat::compressed) return;
  const auto input = openOwnFile(job, file.input);
  for (FrameResult& frame : frames) {
    const std::uint64_t written = frame.clusters.input;
    const CompressedFrameInfo info = input->compressedInfo(frame.name);
    const FrameHeader& header = info.header;
    describeFrame(info, frame);
    frame.clusters.filtered = header.nDecodedClusters() - std::min(written, header.nDecodedClusters());
  }
}

void markAsSkipped(const TaskSetup& setup, FrameSource& output, FileResult& result) {
  const bool hasCompressedFrames = output.info().kind == FileKind::compressed && !output.info().frames.empty();
  result.verified = false;
  result.verifiedWhenWritten = hasCompressedFrames;
  result.frames.clear();
  for (const std::string& name : output.info().frames)
    result.frames.push_back(describeDoneFrame(setup, output, name, result));
  if (setup.job.report && setup.job.task == config::Task::decompress)
    describeFromCompressedInput(setup.job, setup.file, result.frames);
  if (setup.job.task == config::Task::skim) result.skim = resultOfSkim(setup.job, setup.file.input, output);
  if (setup.job.verify && hasCompressedFrames && !result.verifiedWhenWritten) {
    setup.io.warn(setup.file.output.string() + ": was done before, but not verified; `tpczip verify` checks it");
  }
  result.status = FileStatus::skipped;
  result.bytes = std::filesystem::file_size(setup.file.output);
}

}  // namespace

Existing examineOutput(const TaskSetup& setup, FileResult& result) {
  const PlannedFile& file = setup.file;
  if (!entryExists(file.output)) return Existing::absent;
  const auto output = openExisting(setup.job, file);
  const std::optional<SourceRecord>& recorded = output->info().record;
  if (!recorded) failExisting(file, "has no source record");
  if (const auto difference = differenceInSource(setup.job, file, *recorded, Trust::stamps, setup.io)) {
    if (!isMadeBy(recorded->settings, setup.job.task)) failExisting(file, *difference);
    if (setup.job.overwrite != config::Overwrite::stale)
      failExisting(file, *difference, "--overwrite-stale or --overwrite");
    // A job that was written for version 1 may have meant to keep this file.
    if (isOfRelease1(output->info()) && differenceFromJob(setup.job, file, *recorded))
      setup.io.warn(file.output.string() + ": is replaced, since it " + *difference);
    return Existing::stale;
  }
  markAsSkipped(setup, *output, result);
  return Existing::done;
}

void checkNothingIsLost(const config::Job& job, const PlannedFile& file, std::vector<std::string> frames,
                        bool isDamaged) {
  if (!entryExists(file.output)) return;
  const SourceInfo old = openExisting(job, file)->info();
  // A skim numbers the frames anew.
  for (std::size_t at = 0; job.task == config::Task::skim && at < frames.size(); ++at)
    frames[at] = "tf" + std::to_string(at);
  std::ranges::sort(frames);
  std::vector<std::string> lost = old.frames;
  std::erase_if(lost, [&](const std::string& frame) { return std::ranges::binary_search(frames, frame); });
  if (!lost.empty()) {
    failExisting(file, "has " + counted(lost.size(), "frame") + " that the new output would lack (" + lost.front() +
                           (lost.size() > 1 ? ", ...)" : ")"));
  }
  if (isDamaged && !isSalvaged(old.record.value_or(SourceRecord{}).settings))
    failExisting(file, "is whole, while the new output would hold only what was salvaged");
}

void checkOriginOfOutput(const config::Job& job, const PlannedFile& file, const IoOptions& io, FileResult& result) {
  const auto fail = [&](const std::string& cause) {
    throw Error(ErrorKind::badData, file.output.string() + ": " + cause);
  };
  if (!entryExists(file.output)) fail("the output is missing");
  const auto output = openOwnFile(job, file.output);
  const std::optional<SourceRecord>& recorded = output->info().record;
  if (!recorded) return fail("has no source record");
  result.missingFrames = output->info().missingFrames;
  if (isSalvaged(recorded->settings)) {
    const std::string lacked = joined(result.missingFrames);
    fail("was salvaged from a damaged input" + (lacked.empty() ? "" : ", and lacks the frames " + lacked));
  }
  if (const auto difference = differenceInSource(job, file, *recorded, Trust::nothing, io)) fail(*difference);
  if (const auto linked = output->linkedFiles(); !linked.empty())
    fail("keeps some of its values in " + linked[0].string() + "; --overwrite would copy them");
  result.bytes = std::filesystem::file_size(file.output);
}

}  // namespace tpczip::jobs
