#include "worker/work.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>

#include "exit_status.hpp"
#include "machine/back_end.hpp"
#include "machine/environment.hpp"
#include "machine/signals.hpp"
#include "tpczip/jobs/pipeline.hpp"

namespace tpczip::app {
namespace {

/// A worker has nothing more to do once its rank has ended.
ToWorker nextMessage(const ChannelToRank& rank) {
  std::optional<ToWorker> message = rank.receive();
  if (!message) exitAtOnce(kExitStopped);
  return std::move(*message);
}

class RankAsDispatcher : public jobs::Dispatcher {
 public:
  explicit RankAsDispatcher(const ChannelToRank& rank) : rank_(rank) {}

  std::optional<jobs::PlannedFile> take(jobs::Demand demand) override {
    rank_.send(FileRequest{demand});
    const auto answer = std::get<Answer>(nextMessage(rank_));
    const auto* file = std::get_if<jobs::PlannedFile>(&answer);
    return file != nullptr ? std::optional(*file) : std::nullopt;
  }

  void note(const jobs::FileProgress& progress) override { rank_.send(progress); }
  void record(const jobs::FileResult& result) override { rank_.send(result); }
  void warn(const std::string& text) override { rank_.send(Warning{text}); }
  void enterFrame(const std::string& name) override { rank_.send(EntersFrame{name}); }
  void leaveFrame() override { rank_.send(LeavesFrame{}); }

 private:
  const ChannelToRank& rank_;
};

/// While it lives, standard output goes to standard error, and that goes to `log`.
class Diversion {
 public:
  explicit Diversion(int log) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
  }
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion() {
    std::cout.flush();
    dup2(output_.number(), STDOUT_FILENO);
    dup2(errors_.number(), STDERR_FILENO);
  }

 private:
  Descriptor output_{dup(STDOUT_FILENO)};
  Descriptor errors_{dup(STDERR_FILENO)};
};

Start answerSurveys(const config::Job& job, const ChannelToRank& rank) {
  ToWorker message = nextMessage(rank);
  for (; std::holds_alternative<SurveyRequest>(message); message = nextMessage(rank))
    rank.send(jobs::surveyFor(job, std::get<SurveyRequest>(message).file));
  return std::get<Start>(message);
}

BackEnd startBackEnd(const WorkOrder& order, const jobs::NodeShare& share, int startLog) {
  if (!jobs::openMpBindsThreads()) jobs::stayOn(share.cpus);
  const Diversion diversion(startLog);
  return {share.threads, order.kokkosFlags, order.isLaunched, order.seat};
}

/// Else glibc gives each small frame's buffers back to the system, and every page of the next frame faults anew. Left
/// alone, it may raise both limits to twice these.
void keepFreedMemory() {
#ifdef M_TRIM_THRESHOLD
  constexpr int kLargestFromHeap = 16 << 20;
  mallopt(M_MMAP_THRESHOLD, kLargestFromHeap);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestFromHeap);
#endif
}

}  // namespace

int work(const WorkOrder& order, const ChannelToRank& rank, int startLog) {
  keepFreedMemory();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  allowAllDescriptors();
  // What Kokkos' tools print must not get into a table or into JSON.
  if (config::printsItsResult(order.job.task)) dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    const jobs::NodeShare share = answerSurveys(order.job, rank).share;
    const BackEnd backEnd = startBackEnd(order, share, startLog);
    const unsigned gpu = backEnd.seat().value_or(countInEnvironment("OMPI_COMM_WORLD_LOCAL_RANK").value_or(0));
    jobs::RankDevice device = jobs::findDevice(share, order.job.execution.memoryLimitGib, gpu);
    rank.send(Started{device, backEnd.seat()});
    device.memory = std::get<jobs::MemoryLimit>(nextMessage(rank));
    RankAsDispatcher dispatcher(rank);
    jobs::runPipeline(order.job, share, device, dispatcher);
  } catch (...) {
    rank.send(Failure::of(jobs::currentError()));
    exitAtOnce(kExitFailed);
  }
  return kExitDone;
}

int workAsNewProcess(int socket, int startLog) {
  prctl(PR_SET_NAME, program_invocation_short_name);  // The system has named it after /proc/self/exe.
  const ChannelToRank rank{Descriptor(socket)};
  const std::optional<ToWorker> order = rank.receive();
  return order ? work(std::get<WorkOrder>(*order), rank, startLog) : kExitWrongCall;
}

}  // namespace tpczip::app
