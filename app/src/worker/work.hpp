#pragma once

#include "config/job.hpp"
#include "machine/gpu_seat.hpp"
#include "worker/channel.hpp"

namespace tpczip::jobs {

struct WorkOrder {
  config::Job job;
  std::vector<std::string> kokkosFlags;
  bool isLaunched = false;  ///< As one of several.
  int seat = kNoSeat;       ///< The GPU of the worker that this one replaces, if that chose its own.
};

/// All that a worker does: it answers surveys until it is told to start, and then works on the files that it is given.
/// What Kokkos prints while it starts goes to the descriptor `startLog`. Gives the exit status.
int work(WorkOrder order, Channel& rank, int startLog);

/// A worker that replaces another is started with this, and the numbers of its socket and of its `startLog`.
inline constexpr const char* kWorkerFlag = "--as-worker";
/// Takes the order from the socket, and then does the same.
int workAsNewProcess(int socket, int startLog);

}  // namespace tpczip::jobs
