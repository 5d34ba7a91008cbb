#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace tpczip::detail {

/// How many threads may be busy at once. Those who wait for some are served in the order in which they came.
class ThreadBudget {
 public:
  explicit ThreadBudget(unsigned threads) : spare_(threads) {}

  void take(unsigned threads);
  /// Takes one thread, unless that would mean waiting, or making others wait longer.
  bool takeIfSpare();
  void give(unsigned threads);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned spare_;
  std::uint64_t arrived_ = 0;
  std::uint64_t served_ = 0;
};

/// While it lives, the calling thread has some of a budget's threads, itself included, and `runJobs` keeps to those.
class ThreadLease {
 public:
  /// Whether `runJobs` adds the threads that nobody else wants.
  enum class Borrows : std::uint8_t { no, yes };

  /// Waits for the threads. Without a budget it does nothing.
  ThreadLease(ThreadBudget* budget, unsigned threads, Borrows borrows = Borrows::no);
  ThreadLease(const ThreadLease&) = delete;
  ThreadLease& operator=(const ThreadLease&) = delete;
  ~ThreadLease();

  /// Null if this thread has none.
  static ThreadLease* current();

  [[nodiscard]] unsigned threads() const { return threads_; }
  [[nodiscard]] ThreadBudget* lender() const { return borrows_ == Borrows::yes ? budget_ : nullptr; }
  void resize(unsigned threads);

 private:
  ThreadBudget* budget_;
  unsigned threads_ = 0;
  Borrows borrows_;
};

/// Goes round a wait for the disk or for another thread, during which others may have this thread's lease.
class Waiting {
 public:
  Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

 private:
  ThreadLease* lease_;
  unsigned threads_;
};

}  // namespace tpczip::detail
