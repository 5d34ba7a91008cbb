#pragma once

#include "pipeline.hpp"
#include "suite.hpp"

namespace tpczip::perf {

// The bytes that each stage must read and write for the pipeline's frame, by its name, for both shapes. Each input and
// each output counts once; what a stage keeps for itself, and the rest of a cache line, do not count.
//
// On a CPU, only checkInput, countCapped and countRows run near the speed of memory. reject, orderTracks and attach
// wait for cache misses, and ansDecode partly for its tables. The other stages are bound by their instructions.

Counters bytesToAns(const Pipeline& pipeline);
Counters bytesFromAns(const Pipeline& pipeline);

}  // namespace tpczip::perf
