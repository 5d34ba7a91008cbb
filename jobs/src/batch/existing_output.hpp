#pragma once

#include "tasks/file_task.hpp"

namespace tpczip::jobs {

enum class Existing : std::uint8_t {
  absent,
  done,   ///< Made from this input with these settings.
  stale,  ///< Made by this task from another input or with other settings, and the job replaces such.
};

/// What has the output's name. If that is done, the result is marked as skipped. Throws for a file that must be kept.
Existing examineOutput(const TaskSetup& setup, FileResult& result);

/// Throws if a stale output has more than the one that would replace it, which has `frames`. `isDamaged` says that the
/// new one lacks something of its input, or that its input is a salvage.
void checkNothingIsLost(const config::Job& job, const PlannedFile& file, std::vector<std::string> frames,
                        bool isDamaged);

/// For an audit: throws unless the output was made from the input as that is now, whole, and with the job's settings.
void checkOriginOfOutput(const config::Job& job, const PlannedFile& file, const IoOptions& io, FileResult& result);

}  // namespace tpczip::jobs
