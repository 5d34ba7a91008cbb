#pragma once

#include "config/job.hpp"
#include "worker/channel.hpp"

namespace tpczip::app {

struct WorkOrder {
  config::Job job;
  std::vector<std::string> kokkosFlags;
};

/// All that a worker does: it answers surveys until it is told to start, and then works on the files that it is given.
/// What Kokkos prints while it starts goes to the descriptor `startLog`. Gives the exit status.
int work(WorkOrder order, Channel& rank, int startLog);

}  // namespace tpczip::app
