#pragma once

#include "tpczip/spaces.hpp"

namespace tpczip::detail {

/// While it lives, no other thread launches tpczip's kernels on a GPU: Kokkos notes each kernel's attributes at its
/// first launch, in a map without a lock. Launches do not wait, so the kernels of several instances still run at once.
/// Turns may nest.
class LaunchTurn {
 public:
  LaunchTurn();
  LaunchTurn(const LaunchTurn&) = delete;
  LaunchTurn& operator=(const LaunchTurn&) = delete;
  ~LaunchTurn();
};

/// A fence, during which other threads may take their turns.
void waitFor(const ExecSpace& exec, const char* label);

}  // namespace tpczip::detail
