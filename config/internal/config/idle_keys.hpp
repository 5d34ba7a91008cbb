#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// Whether the key can have an effect on the task.
bool isUsedByTask(std::string_view key, Task task);

/// Names the keys that the job gives and that have no effect, in one message for each cause.
std::vector<std::string> describeIdleKeys(const Job& job);

}  // namespace tpczip::config
