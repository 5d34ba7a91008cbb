#include "worker/worker.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <system_error>
#include <utility>

#include "console/console.hpp"
#include "exit_status.hpp"
#include "machine/back_end.hpp"
#include "machine/signals.hpp"

namespace tpczip::app {
namespace {

[[noreturn]] void failToStart(int code) {
  throw std::system_error(code, std::generic_category(), "cannot start a worker");
}

}  // namespace

Worker::Worker(WorkOrder order) : order_(std::move(order)) {
  // A socket must not get the number of a stream that the caller has closed.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  std::signal(SIGCHLD, SIG_DFL);  // Whoever started this process may have it ignored, which hides how a child ended.
  const ChannelToRank rank(connect());
  const pid_t child = fork();
  if (child < 0) failToStart(errno);
  process_ = child;
  if (child != 0) return;
  channel_ = Channel<ToWorker, FromWorker>();
  std::exit(work(order_, rank, startLog_.number()));
}

Descriptor Worker::connect() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) failToStart(errno);
  channel_ = Channel<ToWorker, FromWorker>(Descriptor(ends[0]));
  startLog_ = Descriptor(memfd_create("tpczip-start", MFD_CLOEXEC));
  return Descriptor(ends[1]);
}

// MPI may have started CUDA in this process by now, and a fork of it could then use no GPU.
void Worker::spawn() {
  const Descriptor socket = connect();
  std::array<std::string, 4> words{program_invocation_name, kWorkerFlag, std::to_string(socket.number()),
                                   std::to_string(startLog_.number())};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  for (const int inherited : {socket.number(), startLog_.number()}) fcntl(inherited, F_SETFD, 0);
  // This is the running program, even if its file has been replaced since.
  pid_t child = 0;
  if (const int code = posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, arguments.data(), environ))
    failToStart(code);
  process_ = child;
  channel_.send(order_);
}

template <class Reply>
std::variant<Reply, Failure, Worker::End> Worker::ask(const ToWorker& question) {
  // The first death may have had nothing to do with the question.
  for (bool isLastTry = false;; isLastTry = true) {
    if (!process_) spawn();
    channel_.send(question);
    const std::optional<FromWorker> answer = channel_.receive();
    if (answer && std::holds_alternative<Reply>(*answer)) return std::get<Reply>(*answer);
    const End end = awaitEnd();
    if (end.exitStatus == kExitStopped) exitAtOnce(kExitStopped);
    if (answer) return std::get<Failure>(*answer);
    if (isLastTry || end.signal != SIGKILL) return end;
  }
}

FileSurvey Worker::survey(const config::Path& file) {
  const auto answer = ask<FileSurvey>(SurveyRequest{file});
  return std::holds_alternative<FileSurvey>(answer) ? std::get<FileSurvey>(answer) : FileSurvey{};
}

std::string Worker::readStartLog() const {
  std::string log(std::max<off_t>(lseek(startLog_.number(), 0, SEEK_END), 0), '\0');
  log.resize(std::max<ssize_t>(pread(startLog_.number(), log.data(), log.size(), 0), 0));
  return log;
}

bool Worker::startsWithoutSettings() {
  const bool hadFlags = !std::exchange(order_.kokkosFlags, {}).empty();
  return (unsetKokkosVariables() || hadFlags) && std::holds_alternative<Started>(ask<Started>(Start{share_}));
}

jobs::RankDevice Worker::start(const jobs::NodeShare& share) {
  share_ = share;
  const auto answer = ask<Started>(Start{share});
  if (const auto* started = std::get_if<Started>(&answer)) {
    console::aside(readStartLog());
    order_.seat = started->seat;
    return started->device;
  }
  if (const auto* failure = std::get_if<Failure>(&answer)) throw Error(failure->kind, failure->text);
  // Kokkos aborts, for a wrong setting as for a broken device. It follows its complaint with a backtrace.
  std::string complaint;
  std::getline(std::istringstream(readStartLog()) >> std::ws, complaint);
  throw Error(startsWithoutSettings() ? ErrorKind::badArgument : ErrorKind::io,
              "Kokkos cannot start: " + (complaint.empty() ? std::get<End>(answer).text() : complaint));
}

void Worker::workWithin(const jobs::MemoryLimit& memory) {
  memory_ = memory;
  channel_.send(memory);
}

void Worker::restart() {
  const jobs::MemoryLimit now = start(share_).memory;
  channel_.send(now.bytes < memory_.bytes ? now : memory_);
}

std::string Worker::End::text() const {
  if (signal == 0) return "exit status " + std::to_string(exitStatus);
  return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

Worker::End Worker::awaitEnd() {
  int status = 0;
  while (waitpid(*process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_.reset();
  return WIFSIGNALED(status) ? End{kExitFailed, WTERMSIG(status)} : End{WEXITSTATUS(status), 0};
}

std::vector<FromWorker> Worker::stop() {
  constexpr std::chrono::seconds kPatience{3};
  std::vector<FromWorker> last;
  if (!process_) return last;
  kill(*process_, SIGTERM);
  // One that hangs on a dead file system is left to die with this process.
  const auto endOfPatience = std::chrono::steady_clock::now() + kPatience;
  while (process_ && std::chrono::steady_clock::now() < endOfPatience) {
    if (!channel_.waitFor(std::chrono::milliseconds(20))) continue;
    if (std::optional<FromWorker> message = channel_.receive()) {
      last.push_back(std::move(*message));
    } else {
      awaitEnd();
    }
  }
  process_.reset();
  return last;
}

}  // namespace tpczip::app
