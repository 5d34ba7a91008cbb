#include "worker/work.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <iostream>

#include "batch/pipeline.hpp"
#include "exit_status.hpp"
#include "machine/back_end.hpp"
#include "machine/signals.hpp"
#include "ranks/message_bodies.hpp"
#include "report/console.hpp"
#include "tasks/file_task.hpp"
#include "tpczip/file_survey.hpp"
#include "tpczip/internal/frame_visit.hpp"

namespace tpczip::jobs {
namespace {

class RankAsDispatcher : public Dispatcher {
 public:
  explicit RankAsDispatcher(Channel& rank) : rank_(rank) {}

  std::optional<PlannedFile> take(bool isIdle) override {
    rank_.send(Subject::wantFile, isIdle ? "idle" : "");
    const std::optional<Message> answer = rank_.receive();
    if (!answer) exitAtOnce(kExitStopped);
    if (answer->body.empty()) return std::nullopt;
    auto file = unpack<PlannedFile>(answer->body);
    watchFramesOf(file);
    return file;
  }

  void noteProgress(std::size_t file, double share) override {
    rank_.send(Subject::progress, std::to_string(file) + " " + std::to_string(share));
  }

  void record(const FileResult& result) override { rank_.send(Subject::result, pack(result)); }

  [[noreturn]] void giveUp() override {
    rank_.send(Subject::failure, currentError().what());
    exitAtOnce(exitStatusOf(currentError()));
  }

 private:
  /// A suspect is alone in its worker, so each frame that is entered is one of its own.
  void watchFramesOf(const PlannedFile& file) {
    if (!file.isSuspect) return detail::FrameVisit::watchWith({});
    detail::FrameVisit::watchWith([this, name = file.name(), fatal = file.fatalFrames](const std::string& frame) {
      if (fatal.contains(frame)) throw Error(ErrorKind::badData, placeOf(name, frame) + ": " + fatal.at(frame));
      rank_.send(Subject::inFrame, frame);
    });
  }

  Channel& rank_;
};

/// Sends standard output and error elsewhere while it lives.
class Diversion {
 public:
  explicit Diversion(int to) {
    dup2(to, STDOUT_FILENO);
    dup2(to, STDERR_FILENO);
  }
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion() {
    std::cout.flush();
    dup2(output_.number(), STDOUT_FILENO);
    dup2(errors_.number(), STDERR_FILENO);
  }

 private:
  detail::Descriptor output_{dup(STDOUT_FILENO)};
  detail::Descriptor errors_{dup(STDERR_FILENO)};
};

/// A virtual dataset needs all its sources open at once.
void allowAllDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int work(WorkOrder order, Channel& rank, int startLog) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  console::relayThrough([&rank](bool isOutput, const std::string& text) {
    rank.send(isOutput ? Subject::output : Subject::warning, text);
  });
  allowAllDescriptors();
  // What Kokkos' tools print must not get into a table or into JSON.
  if (config::printsItsResult(order.job.task)) dup2(STDERR_FILENO, STDOUT_FILENO);
  RankAsDispatcher dispatcher(rank);
  try {
    std::optional<Message> message = rank.receive();
    for (; message && message->subject == Subject::survey; message = rank.receive()) {
      rank.send(Subject::survey, pack(surveyFile(message->body)));
    }
    if (!message) return kExitDone;
    const auto share = unpack<NodeShare>(message->body);
    if (!openMpBindsThreads()) stayOn(share.cpus);
    const BackEnd backEnd = [&] {
      const Diversion diversion(startLog);
      return BackEnd(share.threads, order.kokkosFlags, order.isLaunched, order.seat);
    }();
    const RankDevice device{{},
                            backEnd.gpu(),
                            backEnd.seat(),
                            findMemoryLimit(order.job.execution.memoryLimitGib, share.ranksOnNode, share.threads)};
    rank.send(Subject::start, pack(device));
    message = rank.receive();
    if (!message) return kExitDone;
    runPipeline(order.job, share, unpack<MemoryLimit>(message->body), device.gpu.has_value(), dispatcher);
  } catch (...) {
    dispatcher.giveUp();
  }
  return kExitDone;
}

int workAsNewProcess(int socket, int startLog) {
  prctl(PR_SET_NAME, program_invocation_short_name);  // The system has named it after /proc/self/exe.
  Channel rank{detail::Descriptor(socket)};
  const std::optional<Message> order = rank.receive();
  return order ? work(unpack<WorkOrder>(order->body), rank, startLog) : kExitWrongCall;
}

}  // namespace tpczip::jobs
