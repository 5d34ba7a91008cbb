#pragma once

#include "tasks/file_task.hpp"

namespace tpczip::app {

/// Whether the output exists and was made from this source, in which case the result is marked as skipped. The input
/// is read only if its time differs from the recorded one. Throws if some other file has the output's name.
bool skipIfDone(const TaskSetup& setup, const SourceRecord& source, FileResult& result);

}  // namespace tpczip::app
