#pragma once

#include <optional>

#include "machine/cores.hpp"
#include "ranks/ranks.hpp"

namespace tpczip::app {

/// This rank's part of its node.
struct NodeShare {
  Cpus cpus;
  unsigned threads = 1;
  unsigned ranksOnNode = 1;
  unsigned rank = 0;
};

/// Divides the processors among the ranks that the launcher gave the same ones. All ranks must call it.
NodeShare shareNode(Ranks& ranks, std::optional<unsigned> chosenThreads);

}  // namespace tpczip::app
