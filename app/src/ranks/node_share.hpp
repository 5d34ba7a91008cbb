#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/cores.hpp"
#include "machine/gpu_seat.hpp"
#include "machine/memory.hpp"
#include "ranks/ranks.hpp"
#include "tpczip/internal/gpu.hpp"

namespace tpczip::jobs {

/// This rank's part of its node.
struct NodeShare {
  Cpus cpus;
  unsigned threads = 1;
  unsigned ranksOnNode = 1;
  unsigned rank = 0;
};

/// Divides the processors among the ranks that the launcher gave the same ones. All ranks must call it.
NodeShare shareNode(Ranks& ranks, std::optional<unsigned> chosenThreads);

/// What a rank's worker runs on.
struct RankDevice {
  std::string host;
  std::optional<detail::Gpu> gpu;
  int seat = kNoSeat;  ///< The number of the GPU, if the worker chose it.
  MemoryLimit memory;
};

/// The devices of all ranks, with each GPU's memory divided among those that use it. All ranks must call it.
std::vector<RankDevice> shareGpus(Ranks& ranks, RankDevice own);

}  // namespace tpczip::jobs
