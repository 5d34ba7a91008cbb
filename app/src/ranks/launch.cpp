#include "ranks/launch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "machine/system_files.hpp"
#include "plan/inputs.hpp"

namespace tpczip::jobs {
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

/// Judged by the job alone, so that all ranks agree without asking each other.
bool hasWorkForSeveral(const config::Job& job) {
  const std::uint64_t part = job.execution.partClusters;
  if (job.task == config::Task::simulate) return job.simulation.clusters * job.simulatedFrames > part;
  if (job.inputList || job.input.size() != 1 || part != config::Execution{}.partClusters) return true;
  // A file has at least a byte for each cluster.
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(job.input[0], error);
  return error ? isFolder(job.input[0]) || hasWildcard(job.input[0]) : bytes > part;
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
  if (!isOneOfSeveral || config::printsItsResult(job.task)) return false;
  if (job.shard) return allRunThisCall;
  return isTask || hasWorkForSeveral(job);
}

}  // namespace tpczip::jobs
