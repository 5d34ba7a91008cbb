#pragma once

#include "tasks/file_task.hpp"

namespace tpczip::app {

enum class Existing : std::uint8_t {
  absent,
  done,   ///< Made from this input with these settings.
  stale,  ///< Made by this task from another input or with other settings, and the job replaces such.
};

/// What has the output's name. If that is done, the result is marked as skipped. Throws for a file that must be kept.
Existing examineOutput(const TaskSetup& setup, FileResult& result);

/// For an audit: throws unless the output was made from the input as that is now, whole, and with the job's settings.
void checkOriginOfOutput(const config::Job& job, const PlannedFile& file, const IoOptions& io, FileResult& result);

}  // namespace tpczip::app
