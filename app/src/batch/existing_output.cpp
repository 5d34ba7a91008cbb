#include "batch/existing_output.hpp"

#include "batch/linked_inputs.hpp"
#include "plan/source_settings.hpp"

namespace tpczip::app {
namespace {

[[noreturn]] void failExisting(const PlannedFile& file, const std::string& cause) {
  throw Error(ErrorKind::io, file.output.string() + ": exists and " + cause + "; --overwrite would replace it");
}

FileReader openExisting(const PlannedFile& file) {
  try {
    return FileReader(file.output);
  } catch (const Error&) {
    failExisting(file, "cannot be read as an output of tpczip");
  }
}

void checkRecord(const TaskSetup& setup, const std::optional<SourceRecord>& recorded, const SourceRecord& source) {
  const PlannedFile& file = setup.file;
  if (!recorded) failExisting(file, "has no source record");
  if (const auto difference = differenceInSettings(recorded->settings, setup.job)) failExisting(file, *difference);
  const bool sameInput = recorded->size == source.size && (recorded->time == source.time || file.input.empty() ||
                                                           recorded->hash == hashFile(file.input, setup.io));
  if (!sameInput) failExisting(file, "was not made from " + file.name() + " as that is now");
  if (!linkedInputsAreUnchanged(recorded->links))
    failExisting(file, "a file that " + file.name() + " links to has changed since");
}

/// Holds the output's frames to the job's expectations, since the input's are not read. Gives whether all are verified.
bool checkFrames(const TaskSetup& setup, const FileReader& output) {
  bool verified = output.kind() == FileKind::compressed && !output.frames().empty();
  const auto check = [&](const std::string& name, const auto& frame) {
    try {
      checkExpectations(setup.job.expect, frame.solenoidBz, frame.maxTimeBin);
    } catch (const Error& error) {
      throw error.within(placeOf(setup.file.output, name));
    }
  };
  for (const std::string& name : output.frames()) {
    if (output.kind() == FileKind::clusters) {
      check(name, output.clusterInfo(name));
    } else {
      const CompressedFrameInfo info = output.compressedInfo(name);
      check(name, info.header);
      verified = verified && info.verified;
    }
  }
  return verified;
}

}  // namespace

bool skipIfDone(const TaskSetup& setup, const SourceRecord& source, FileResult& result) {
  std::error_code ignored;
  if (!std::filesystem::exists(std::filesystem::symlink_status(setup.file.output, ignored))) return false;
  const FileReader output = openExisting(setup.file);
  checkRecord(setup, output.source(), source);
  result.verified = checkFrames(setup, output);
  if (setup.job.verify && output.kind() == FileKind::compressed && !output.frames().empty() && !result.verified) {
    setup.io.warn(setup.file.output.string() + ": was done before, but not verified; `tpczip verify` checks it");
  }
  result.status = FileStatus::skipped;
  result.bytes = std::filesystem::file_size(setup.file.output);
  result.frames.clear();
  return true;
}

}  // namespace tpczip::app
