#pragma once

#include "batch/coordinator.hpp"
#include "machine/cores.hpp"

namespace tpczip::app {

/// Works on the files that the coordinator gives this rank. The calling thread runs the kernels, while a second one,
/// on `cpus`, reads the next frame and writes the last. Needs a BackEnd.
void runPipeline(const config::Job& job, const RunFacts& facts, const Cpus& cpus, Coordinator& coordinator);

}  // namespace tpczip::app
