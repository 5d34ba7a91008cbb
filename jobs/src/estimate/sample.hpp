#pragma once

#include "tpczip/jobs/plan.hpp"

namespace tpczip::jobs {

/// Counts all files of the plan into its census, and replaces them by the trials of two samples: one of the frames, and
/// one of what the files have beside them. A file may have several trials, or none. The same files give the same
/// samples.
void drawSample(const config::Job& job, const Surveyor& survey, Plan& plan);

}  // namespace tpczip::jobs
