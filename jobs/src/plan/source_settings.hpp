#pragma once

#include <functional>
#include <string>

#include "tpczip/config/job.hpp"

namespace tpczip::jobs {

/// The job's keys that decide an output's bytes, as the JSON text of a source record.
std::string sourceSettings(const config::Job& job);

/// Whether an output with these settings was made by `task`.
bool isMadeBy(const std::string& settings, config::Task task);
bool isSalvaged(const std::string& settings);

/// The settings of an output that lacks damaged frames, which no job matches: it must never pass for done.
std::string markSalvaged(const std::string& settings);

/// How the recorded settings differ from the job's, in words. A key that the record lacks has its default, so a key
/// that a later release adds leaves earlier outputs done.
/// `standardWillDo` is asked where the record has O2's standard variant, and the job leaves that to the data.
std::optional<std::string> differenceInSettings(const std::string& recorded, const config::Job& job,
                                                const std::function<bool()>& standardWillDo);

}  // namespace tpczip::jobs
