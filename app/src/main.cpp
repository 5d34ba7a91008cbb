#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "cli/command_line.hpp"
#include "cli/kokkos_flags.hpp"
#include "console/console.hpp"
#include "exit_status.hpp"
#include "machine/environment.hpp"
#include "machine/signals.hpp"
#include "ranks/coordinator.hpp"
#include "ranks/launch.hpp"
#include "serve/serve.hpp"
#include "tpczip/config/job_reader.hpp"

namespace tpczip::app {
namespace {

/// Takes a step on all ranks, and gives each the same exit status. The first rank that failed says why.
int takeStepTogether(Ranks& ranks, const std::function<void()>& step) {
  int status = kExitDone;
  std::string message;
  try {
    step();
  } catch (...) {
    status = exitStatusOf(jobs::currentError().kind());
    message = jobs::currentError().what();
  }
  const std::vector<int> statuses = ranks.gather(status);
  const auto worst = std::ranges::max_element(statuses);
  if (worst - statuses.begin() == ranks.rank() && status != kExitDone) console::error(message);
  return *worst;
}

/// A script under a launcher may give each rank a job of its own. Sharing out rank 0's would drop the others.
bool ranksHaveOneJob(Ranks& ranks, const config::Job& job) {
  if (ranks.size() == 1) return true;
  const std::vector<std::uint64_t> all = ranks.gather(jobs::fingerprintOf(job));
  return std::ranges::adjacent_find(all, std::not_equal_to{}) == all.end();
}

int runOnRanks(const Launch& launch, const WorkOrder& order) {
  const config::Job& job = order.job;
  if ((config::printsItsResult(job.task) || config::streams(job)) && launch.allRunThisCall && launch.rank != 0) {
    if (launch.rank == 1)
      console::warning("a job that prints its result runs on rank 0 alone; TPCZIP_MPI=0 runs it on every rank");
    return kExitDone;
  }
  Worker worker(order);
  Ranks ranks(launch.spreads(job));
  // Another rank may have found its call wrong.
  int status = takeStepTogether(ranks, [] {});
  if (status != kExitDone) return status;
  jobs::NodeShare share = jobs::shareNode(ranks.gather(jobs::Placement::ofThisProcess()), ranks.rank(),
                                          job.execution.threads ? job.execution.threads : threadsInEnvironment());
  jobs::stayOn(share.cpus);
  if (!ranksHaveOneJob(ranks, job)) ranks.goAlone();
  share.rank = ranks.rank();
  if (ranks.cutOff() && !job.shard) {
    console::warning("started as one of several tasks but without MPI, so each does the whole job; use --shard I/N");
  }

  jobs::Plan plan;
  jobs::RankDevice device;
  status = takeStepTogether(ranks, [&] {
    if (ranks.rank() == 0) plan = jobs::makePlan(job, [&](const config::Path& file) { return worker.survey(file); });
    device = worker.start(share);
  });
  if (status != kExitDone) return status;
  const jobs::RunFacts facts{share.threads, jobs::shareGpus(ranks.gather(device))};
  std::optional<Dispatch> dispatch;
  status = takeStepTogether(ranks, [&] {
    worker.workWithin(facts.ranks.at(ranks.rank()).memory);
    if (ranks.rank() != 0) return;
    const std::vector<std::string> warnings = plan.warnings;
    dispatch.emplace(job, std::move(plan), facts, ranks);
    std::ranges::for_each(warnings, console::warning);
  });
  return status != kExitDone ? status : Coordinator(job, ranks, dispatch ? &*dispatch : nullptr, worker).run();
}

int runCall(int argc, const char* const* argv) {
  if (argc == 4 && std::string_view(argv[1]) == kWorkerFlag)
    return workAsNewProcess(std::stoi(argv[2]), std::stoi(argv[3]));
  if (argc == 2 && argv[1] == kServeFlag) return servePython();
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
    if (config::streams(order.job) && !order.job.dryRun) {
      // A supervisor takes standard output for text.
      const std::optional<unsigned> given = countInEnvironment("TPCZIP_SUPERVISOR_STREAM");
      order.job.outputDescriptor = given ? static_cast<int>(*given) : console::reserveOutput();
    }
  } catch (const Error&) {
    // The ranks meet, so that only one of them says it.
    Ranks ranks(launch.allRunThisCall);
    return takeStepTogether(ranks, [] { throw; });
  }
  return runOnRanks(launch, order);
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
    app::console::error(tpczip::jobs::currentError().what());
  }
  return app::kExitFailed;
}
