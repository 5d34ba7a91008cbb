#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "batch/pipeline.hpp"
#include "cli/command_line.hpp"
#include "config/job_json.hpp"
#include "exit_status.hpp"
#include "machine/back_end.hpp"
#include "machine/signals.hpp"
#include "ranks/node_share.hpp"
#include "report/console.hpp"
#include "report/text.hpp"

namespace tpczip::app {
namespace {

/// Takes a step on all ranks, and gives each the same exit status. The first rank that failed says why.
int takeStepTogether(Ranks& ranks, const std::function<void()>& step) {
  std::string outcome = std::to_string(kExitDone);
  std::string message;
  try {
    step();
  } catch (...) {
    outcome = std::to_string(exitStatusOf(currentError()));
    message = currentError().what();
  }
  const std::vector<std::string> outcomes = ranks.gather(outcome);
  const auto worst = std::ranges::max_element(outcomes);
  if (worst - outcomes.begin() == ranks.rank() && !message.empty()) console::error(message);
  return std::stoi(*worst);
}

/// A script under a launcher may give each rank a job of its own. Sharing out rank 0's would drop the others.
bool ranksHaveOneJob(Ranks& ranks, const config::Job& job) {
  if (ranks.size() == 1) return true;
  nlohmann::ordered_json keys = config::toJson(job);
  keys.erase("execution");
  std::string bytes;
  nlohmann::ordered_json::to_cbor(keys, bytes);
  const std::vector<std::string> all = ranks.gather(std::to_string(std::hash<std::string>{}(bytes)));
  return std::ranges::adjacent_find(all, std::not_equal_to{}) == all.end();
}

int runJob(Ranks& ranks, const config::Job& job) {
  const NodeShare share = shareNode(ranks, job.execution.threads);
  if (!openMpBindsThreads()) stayOn(share.cpus);
  if (!ranksHaveOneJob(ranks, job)) {
    ranks.goAlone();
  } else if (config::printsItsResult(job.task)) {
    if (ranks.rank() != 0) return kExitDone;
    ranks.goAlone();
  }
  if (ranks.cutOff() && !job.shard) {
    console::warning("started as one of several tasks but without MPI, so each does the whole job; use --shard I/N");
  }

  std::optional<BackEnd> backEnd;
  RunFacts facts{.backEnd = backEndName(), .threads = share.threads, .ranks = ranks.size(), .memory = {}};
  std::optional<Ledger> ledger;
  const int status = takeStepTogether(ranks, [&] {
    Plan plan = ranks.rank() == 0 ? makePlan(job) : Plan{};
    backEnd.emplace(share.threads);
    facts.memory = findMemoryLimit(job.execution.memoryLimitGib, share.ranksOnNode, share.threads);
    if (ranks.rank() == 0) ledger.emplace(job, std::move(plan), facts);
  });
  if (status != kExitDone) return status;

  Coordinator coordinator(ranks, ledger ? &*ledger : nullptr, share.cpus);
  try {
    runPipeline(job, facts, share.cpus, coordinator);
    return coordinator.leave();
  } catch (...) {
    coordinator.giveUp();
  }
}

int runCall(int argc, const char* const* argv) {
  Ranks ranks;
  std::variant<config::Job, std::string> call;
  const int status = takeStepTogether(ranks, [&] { call = readCommandLine(argc, argv); });
  if (status != kExitDone) return status;
  if (const auto* job = std::get_if<config::Job>(&call)) return runJob(ranks, *job);
  if (ranks.rank() == 0) console::block(std::get<std::string>(call));
  return kExitDone;
}

}  // namespace
}  // namespace tpczip::app

int main(int argc, char** argv) {
  // The library turns locks off for the files that it opens, but only this reaches those that they link to.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  namespace app = tpczip::app;
  app::catchStopSignals();
  try {
    const int status = app::runCall(argc, argv);
    if (status != app::kExitDone || !app::console::lostOutput()) return status;
    app::console::error("standard output: cannot be written");
  } catch (...) {
    app::console::error(app::currentError().what());
  }
  return app::kExitFailed;
}
