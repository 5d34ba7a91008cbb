#pragma once

#include "pipeline.hpp"
#include "suite.hpp"

namespace tpczip::perf {

// The bytes that each stage must read and write for the pipeline's frame, by its name, for both shapes. Each input and
// each output counts once; what a stage keeps for itself, and the rest of a cache line, do not count.

Counters bytesToAns(const Pipeline& pipeline);
Counters bytesFromAns(const Pipeline& pipeline);

}  // namespace tpczip::perf
