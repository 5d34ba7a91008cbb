#pragma once

#include "messages.hpp"
#include "worker/channel.hpp"

namespace tpczip::app {

using ChannelToRank = Channel<FromWorker, ToWorker>;

/// All that a worker does: it answers surveys until it is told to start, and then works on the files that it is given.
/// Kokkos' complaints while it starts go to the descriptor `startLog`. Gives the exit status.
int work(const WorkOrder& order, const ChannelToRank& rank, int startLog);

/// A worker that replaces another is started with this, and the numbers of its socket and of its `startLog`.
inline constexpr const char* kWorkerFlag = "--as-worker";
/// Takes the order from the socket, and then does the same.
int workAsNewProcess(int socket, int startLog);

}  // namespace tpczip::app
