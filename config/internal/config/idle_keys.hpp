#pragma once

#include <string>
#include <vector>

#include "tpczip/config/job.hpp"

namespace tpczip::config {

/// Names the keys that the job gives and that have no effect, in one message for each cause.
std::vector<std::string> describeIdleKeys(const Job& job);

}  // namespace tpczip::config
