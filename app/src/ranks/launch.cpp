#include "ranks/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "machine/environment.hpp"
#include "tpczip/jobs/plan.hpp"

namespace tpczip::app {
namespace {

/// SLURM_NTASKS would not do: a batch script has it too, where a plain start is one process.
bool launcherStartedSeveral() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto count = countInEnvironment(name)) return *count > 1;
  }
  return std::getenv("PMIX_RANK") != nullptr;
}

bool parentHasVariable(const std::string& name) {
  std::ifstream variables("/proc/" + std::to_string(getppid()) + "/environ");
  for (std::string variable; std::getline(variables, variable, '\0');) {
    if (variable.starts_with(name + "=")) return true;
  }
  return false;
}

}  // namespace

Launch Launch::ofThisProcess() {
  const char* const choice = std::getenv("TPCZIP_MPI");
  if ((choice != nullptr && std::string_view(choice) == "0") || !launcherStartedSeveral()) return {};
  Launch launch{.isOneOfSeveral = true, .isTask = true};
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    if (std::getenv(name) == nullptr) continue;
    launch.isTask = !parentHasVariable(name);
    launch.rank = countInEnvironment(name).value_or(0);
    break;
  }
  const char* const command = std::getenv("OMPI_COMMAND");
  launch.allRunThisCall = launch.isTask && countInEnvironment("OMPI_NUM_APP_CTX").value_or(1) == 1 &&
                          (command == nullptr || std::string_view(command) == program_invocation_short_name);
  return launch;
}

bool Launch::spreads(const config::Job& job) const {
  if (!isOneOfSeveral || config::printsItsResult(job.task) || config::streams(job)) return false;
  if (job.shard) return allRunThisCall;
  return isTask || jobs::hasWorkForSeveral(job);
}

}  // namespace tpczip::app
