#pragma once

#include "config/job.hpp"

namespace tpczip::config {

/// Sets the keys whose defaults follow from other keys, unless the job gives them.
void applyImplications(Job& job);

}  // namespace tpczip::config
