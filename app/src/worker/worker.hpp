#pragma once

#include <sys/types.h>

#include "machine/memory.hpp"
#include "ranks/node_share.hpp"
#include "tpczip/file_survey.hpp"
#include "worker/work.hpp"

namespace tpczip::jobs {

/// The child process in which a rank opens its files and runs its kernels. A bad file can crash HDF5 or bring on the
/// system's killer for want of memory, and the rank must live to name it. It dies with its rank.
class Worker {
 public:
  /// Make it before MPI starts, whose libraries may not like a fork. The process must have one thread of its own.
  explicit Worker(WorkOrder order);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  /// Before `start`. A file that kills the worker gives an empty survey.
  FileSurvey survey(const config::Path& file);
  /// Has it start Kokkos. Throws with Kokkos' message if that fails.
  RankDevice start(const NodeShare& share);
  /// After `start`: has it ask for files.
  void workWithin(const MemoryLimit& memory);
  /// Starts a new process in the place of one that has ended.
  void restart();

  Channel& channel() { return *channel_; }  // NOLINT(bugprone-unchecked-optional-access): the constructor makes it.

  struct End {
    int exitStatus = 0;
    int signal = 0;

    /// Such as "signal 11 (Segmentation fault)".
    [[nodiscard]] std::string text() const;
  };
  /// After the channel has ended.
  End awaitEnd();
  /// Has it remove its temporaries and end, and waits for that. Gives its last messages.
  std::vector<Message> stop();

 private:
  /// Makes the channel, and gives its other end.
  detail::Descriptor connect();
  void spawn();
  /// Starts a new process if the last has ended. Unless the answer has the question's subject, this one ends with
  /// `end`.
  std::optional<Message> ask(Subject subject, const std::string& body, End& end);
  [[nodiscard]] std::string takeStartLog() const;

  WorkOrder order_;
  NodeShare share_;
  MemoryLimit memory_;
  std::optional<Channel> channel_;
  detail::Descriptor startLog_;
  pid_t process_ = 0;
};

}  // namespace tpczip::jobs
