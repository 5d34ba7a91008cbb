#pragma once

#include "config/job.hpp"
#include "worker/channel.hpp"

namespace tpczip::app {

struct WorkOrder {
  config::Job job;
  std::vector<std::string> kokkosFlags;
  bool isLaunched = false;         ///< As one of several.
  std::optional<unsigned> seat{};  ///< The GPU of the worker that this one replaces, if that chose its own.
};

/// All that a worker does: it answers surveys until it is told to start, and then works on the files that it is given.
/// What Kokkos prints while it starts goes to the descriptor `startLog`. Gives the exit status.
int work(WorkOrder order, Channel& rank, int startLog);

}  // namespace tpczip::app
