#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <thread>

#include <nlohmann/json.hpp>
#include "cli/command_line.hpp"
#include "cli/kokkos_flags.hpp"
#include "config/idle_keys.hpp"
#include "config/job_json.hpp"
#include "config/job_reader.hpp"
#include "exit_status.hpp"
#include "machine/back_end.hpp"
#include "machine/signals.hpp"
#include "ranks/coordinator.hpp"
#include "ranks/launch.hpp"
#include "report/console.hpp"

namespace tpczip::jobs {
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
  keys["execution"] = job.execution.partClusters;
  std::string bytes;
  nlohmann::ordered_json::to_cbor(keys, bytes);
  const std::vector<std::string> all = ranks.gather(std::to_string(std::hash<std::string>{}(bytes)));
  return std::ranges::adjacent_find(all, std::not_equal_to{}) == all.end();
}

int runJob(const Launch& launch, const WorkOrder& order) {
  const config::Job& job = order.job;
  if (config::printsItsResult(job.task) && launch.allRunThisCall && launch.rank != 0) {
    if (launch.rank == 1)
      console::warning("inspect and tune run on rank 0 alone; TPCZIP_MPI=0 runs them on every rank");
    return kExitDone;
  }
  Worker worker(order);
  Ranks ranks(launch.spreads(job));
  NodeShare share = shareNode(ranks, job.execution.threads);
  stayOn(share.cpus);
  if (!ranksHaveOneJob(ranks, job)) ranks.goAlone();
  share.rank = ranks.rank();
  if (ranks.cutOff() && !job.shard) {
    console::warning("started as one of several tasks but without MPI, so each does the whole job; use --shard I/N");
  }

  Plan plan;
  RankDevice device;
  int status = takeStepTogether(ranks, [&] {
    if (ranks.rank() == 0) plan = makePlan(job, [&](const config::Path& file) { return worker.survey(file); });
    device = worker.start(share);
  });
  if (status != kExitDone) return status;
  const RunFacts facts{backEndName(), share.threads, shareGpus(ranks, device)};
  std::optional<Ledger> ledger;
  status = takeStepTogether(ranks, [&] {
    worker.workWithin(facts.ranks.at(ranks.rank()).memory);
    if (ranks.rank() != 0) return;
    ledger.emplace(job, std::move(plan), facts);
    std::ranges::for_each(config::describeIdleKeys(job), console::warning);
  });
  return status != kExitDone ? status : Coordinator(job, ranks, ledger ? &*ledger : nullptr, worker).run();
}

int runCall(int argc, const char* const* argv) {
  if (argc == 4 && std::string_view(argv[1]) == kWorkerFlag)
    return workAsNewProcess(std::stoi(argv[2]), std::stoi(argv[3]));
  const Launch launch = Launch::ofThisProcess();
  WorkOrder order;
  try {
    const SplitCall words = splitOffKokkosFlags(argc, argv);
    const auto call = readCommandLine(static_cast<int>(words.own.size()), words.own.data());
    if (const auto* text = std::get_if<std::string>(&call)) {
      console::block(*text);
      return kExitDone;
    }
    order = {std::get<config::Job>(call), words.kokkos, launch.isOneOfSeveral};
    if (words.threads && !order.job.execution.threads)
      config::applyFlag("--kokkos-num-threads", "execution.threads", {*words.threads}, order.job);
  } catch (const Error& error) {
    // Rank 0 most likely says the same. The launcher then ends the others before they repeat it.
    if (launch.allRunThisCall && launch.rank != 0) std::this_thread::sleep_for(std::chrono::seconds(5));
    console::error(error.what());
    return exitStatusOf(error);
  }
  return runJob(launch, order);
}

}  // namespace
}  // namespace tpczip::jobs

int main(int argc, char** argv) {
  // The library turns locks off for the files that it opens, but only this reaches those that they link to.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  namespace app = tpczip::jobs;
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
