#include "execution/launch_turn.hpp"

#include <mutex>

#include "execution/back_end.hpp"
#include "tpczip/internal/testing_switches.hpp"

namespace tpczip::detail {
namespace {

std::mutex launchMutex;
thread_local std::unique_lock<std::mutex> ownTurn(launchMutex, std::defer_lock);
thread_local int nestedTurns = 0;

}  // namespace

LaunchTurn::LaunchTurn() {
  if (nestedTurns++ == 0 && (kOnGpu || testingSwitches().gpus != 0)) ownTurn.lock();
}

LaunchTurn::~LaunchTurn() {
  if (--nestedTurns == 0 && ownTurn.owns_lock()) ownTurn.unlock();
}

void waitFor(const ExecSpace& exec, const char* label) {
  const bool hadTurn = ownTurn.owns_lock();
  if (hadTurn) ownTurn.unlock();
  exec.fence(label);
  if (hadTurn) ownTurn.lock();
}

}  // namespace tpczip::detail
