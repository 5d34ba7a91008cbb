#pragma once

#include <sys/types.h>

#include "worker/work.hpp"

namespace tpczip::app {

/// The child process in which a rank opens its files and runs its kernels. A bad file can crash HDF5 or bring on the
/// system's killer for want of memory, and the rank must live to name it. It dies with its rank.
class Worker {
 public:
  /// Make it before MPI starts, whose libraries may not like a fork. The process must have one thread of its own.
  explicit Worker(WorkOrder order);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only a bug in the packing of messages throws.
  ~Worker() { stop(); }

  /// Before `start`. A file that kills the worker gives an empty survey.
  FileSurvey survey(const config::Path& file);
  /// Has it start Kokkos. Throws with Kokkos' message if that fails.
  jobs::RankDevice start(const jobs::NodeShare& share);
  /// After `start`: has it ask for files.
  void workWithin(const jobs::MemoryLimit& memory);
  /// Starts a new process in the place of one that has ended.
  void restart();

  [[nodiscard]] const Channel<ToWorker, FromWorker>& channel() const { return channel_; }

  struct End {
    int exitStatus = 0;
    int signal = 0;

    /// Such as "signal 11 (Segmentation fault)".
    [[nodiscard]] std::string text() const;
  };
  /// After the channel has ended.
  End awaitEnd();
  /// Has it remove its temporaries and end, and waits for that. Gives its last messages.
  std::vector<FromWorker> stop();

 private:
  /// Makes the channel, and gives its other end.
  Descriptor connect();
  void spawn();
  /// Starts a new process if the last has ended. Unless that gives its reply, it has ended too.
  template <class Reply>
  std::variant<Reply, Failure, End> ask(const ToWorker& question);
  [[nodiscard]] std::string readStartLog() const;
  /// Whether the user has set any of Kokkos' flags and variables, and Kokkos starts once they are gone.
  bool startsWithoutSettings();

  WorkOrder order_;
  jobs::NodeShare share_;
  jobs::MemoryLimit memory_;
  Channel<ToWorker, FromWorker> channel_;
  Descriptor startLog_;
  std::optional<pid_t> process_;
};

}  // namespace tpczip::app
