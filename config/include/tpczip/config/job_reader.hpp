#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

// Each call lays its keys over those that `job` has, so later sources win. Faults are an Error of kind badArgument
// that names the source, the line, the key and the cause.

/// Relative paths start at the file's folder.
void readJobFile(const Path& file, Job& job);

/// `bytes` is the content of a job file, and `name` stands for it in messages.
void readJobText(std::string_view bytes, const std::string& name, const Path& folder, Job& job);

/// Takes KEY.PATH=VALUE, where VALUE is JSON or plain text.
void applyAssignment(std::string_view assignment, Job& job);

/// Sets a key to the words that followed `flag` on the command line.
void applyFlag(const std::string& flag, const std::string& key, const std::vector<std::string>& words, Job& job);

/// Throws if a key that the task needs is absent, or two keys contradict each other.
void checkJob(const Job& job);

/// The paths in a list file, one a line. Empty lines, and those that start with #, are left out.
std::vector<Path> readInputList(const Path& file);

}  // namespace tpczip::config
