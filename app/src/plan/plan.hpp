#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "config/job.hpp"

namespace tpczip::app {

/// The unit of work and of restart. A path that the task does not have is empty.
struct PlannedFile {
  std::size_t index = 0;  ///< In the plan.
  config::Path input;
  config::Path output;
  config::Path original;       ///< What `verify` compares with.
  bool outputIsNamed = false;  ///< The user named this very file, not its folder.
  std::uint64_t inputBytes = 0;

  /// The name that messages give it.
  [[nodiscard]] std::string name() const { return input.empty() ? output : input; }
};

struct Plan {
  std::vector<PlannedFile> files;  ///< Those of this shard.
  std::optional<config::Path> report;
};

/// Throws if two outputs would collide, or one would replace something that the job reads. Writes nothing.
Plan makePlan(const config::Job& job);

/// The files' indices, largest input first.
std::vector<std::size_t> largestFirst(const std::vector<PlannedFile>& files);

/// Whether `path` is a terminal, a pipe or the like, which is written to and must never be replaced.
bool isStream(const config::Path& path);

}  // namespace tpczip::app
