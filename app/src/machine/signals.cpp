#include "machine/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "exit_status.hpp"
#include "tpczip/jobs/pipeline.hpp"

namespace tpczip::app {
namespace {

std::atomic<bool> signalsAreDeferred = false;
std::atomic<bool> signalWasSeen = false;

/// For the report. Its thread may be stuck on a dead file system or a full pipe, and the process must end anyway.
constexpr unsigned kSecondsToStop = 5;

void onStopSignal(int signal) {
  if (signal == SIGALRM || !signalsAreDeferred) exitAtOnce(kExitStopped);
  if (!signalWasSeen.exchange(true)) alarm(kSecondsToStop);
}

}  // namespace

void catchStopSignals() {
  struct sigaction action{};
  action.sa_handler = onStopSignal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGTERM, SIGINT, SIGXCPU, SIGUSR1, SIGALRM}) sigaction(signal, &action, nullptr);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // nohup's choice stands.
  // A file size limit then gives an error for that file, and a closed pipe does not cost the job.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

void deferStopSignals() { signalsAreDeferred = true; }

bool stopRequested() { return signalWasSeen; }

void exitAtOnce(int status) {
  jobs::abandonOutputs();
  _exit(status);
}

}  // namespace tpczip::app
