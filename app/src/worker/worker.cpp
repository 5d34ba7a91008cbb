#include "worker/worker.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "exit_status.hpp"
#include "machine/signals.hpp"
#include "ranks/message_bodies.hpp"
#include "report/console.hpp"
#include "report/results.hpp"

namespace tpczip::jobs {
namespace {

/// Kokkos follows its complaint with a backtrace.
std::string firstLineOfLog(const std::string& log) {
  const std::size_t error = log.find("Error");
  std::istringstream lines(log.substr(error == std::string::npos ? 0 : error));
  std::string line;
  std::getline(lines >> std::ws, line);
  return line;
}

}  // namespace

Worker::Worker(WorkOrder order) : order_(std::move(order)) {
  // A socket must not get the number of a stream that the caller has closed.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  std::signal(SIGCHLD, SIG_DFL);  // Whoever started this process may have it ignored, which hides how a child ended.
  Channel rank(connect());
  const pid_t child = fork();
  if (child < 0) detail::failSystem("cannot start a worker", errno);
  process_ = child;
  if (child != 0) return;
  channel_.reset();
  std::exit(work(order_, rank, startLog_.number()));
}

detail::Descriptor Worker::connect() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    detail::failSystem("cannot start a worker", errno);
  channel_.emplace(detail::Descriptor(ends[0]));
  startLog_ = detail::Descriptor(memfd_create("tpczip-start", MFD_CLOEXEC));
  return detail::Descriptor(ends[1]);
}

// MPI may have started CUDA in this process by now, and a fork of it could then use no GPU.
void Worker::spawn() {
  const detail::Descriptor socket = connect();
  std::array<std::string, 4> words{program_invocation_name, kWorkerFlag, std::to_string(socket.number()),
                                   std::to_string(startLog_.number())};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  for (const int inherited : {socket.number(), startLog_.number()}) fcntl(inherited, F_SETFD, 0);
  // This is the running program, even if its file has been replaced since.
  pid_t child = 0;
  if (const int code = posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, arguments.data(), environ))
    detail::failSystem("cannot start a worker", code);
  process_ = child;
}

std::optional<Message> Worker::ask(Subject subject, const std::string& body, End& end) {
  // The first death may have had nothing to do with the question.
  for (bool isLastTry = false;; isLastTry = true) {
    if (process_ == 0) {
      spawn();
      channel().send(Subject::order, pack(order_));
    }
    channel().send(subject, body);
    std::optional<Message> answer = channel().receive();
    if (answer && answer->subject == subject) return answer;
    end = awaitEnd();
    if (end.exitStatus == kExitStopped) exitAtOnce(kExitStopped);
    if (isLastTry || end.signal != SIGKILL) return answer;
  }
}

FileSurvey Worker::survey(const config::Path& file) {
  End end;
  const std::optional<Message> answer = ask(Subject::survey, file.native(), end);
  return process_ != 0 && answer ? unpack<FileSurvey>(answer->body) : FileSurvey{};
}

std::string Worker::takeStartLog() const {
  std::string log(startLog_.number() < 0 ? 0 : startLog_.size(), '\0');
  startLog_.read(0, log.data(), log.size());
  return log;
}

RankDevice Worker::start(const NodeShare& share) {
  share_ = share;
  End end;
  const std::optional<Message> answer = ask(Subject::start, pack(share), end);
  if (answer && answer->subject == Subject::start) {
    console::relay(false, takeStartLog());
    auto device = unpack<RankDevice>(answer->body);
    order_.seat = device.seat;
    return device;
  }
  const std::string log = firstLineOfLog(takeStartLog());
  const bool isWrongCall = end.exitStatus == kExitWrongCall ||
                           (log.find("KOKKOS_") != std::string::npos || log.find("--kokkos-") != std::string::npos);
  throw Error(isWrongCall ? ErrorKind::badArgument : ErrorKind::io,
              answer ? answer->body : "Kokkos cannot start: " + (log.empty() ? end.text() : log));
}

void Worker::workWithin(const MemoryLimit& memory) {
  memory_ = memory;
  channel().send(Subject::limit, pack(memory));
}

void Worker::restart() {
  const MemoryLimit now = start(share_).memory;
  channel().send(Subject::limit, pack(now.bytes < memory_.bytes ? now : memory_));
}

std::string Worker::End::text() const {
  if (signal == 0) return "exit status " + std::to_string(exitStatus);
  return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

Worker::End Worker::awaitEnd() {
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return WIFSIGNALED(status) ? End{kExitFailed, WTERMSIG(status)} : End{WEXITSTATUS(status), 0};
}

std::vector<Message> Worker::stop() {
  constexpr double kSecondsOfPatience = 3;
  std::vector<Message> last;
  if (process_ == 0) return last;
  kill(process_, SIGTERM);
  // One that hangs on a dead file system is left to die with this process.
  for (const Stopwatch watch; process_ != 0 && watch.seconds() < kSecondsOfPatience;) {
    if (!channel().waitFor(std::chrono::milliseconds(20))) continue;
    if (std::optional<Message> message = channel().receive()) {
      last.push_back(std::move(*message));
    } else {
      awaitEnd();
    }
  }
  process_ = 0;
  return last;
}

}  // namespace tpczip::jobs
