#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>

namespace tpczip::jobs {

/// Passes work to a thread that runs kernels.
class KernelQueue {
 public:
  std::future<void> submit(std::function<void()> work) {
    std::packaged_task<void()> task(std::move(work));
    std::future<void> done = task.get_future();
    push(std::move(task));
    return done;
  }

  void close() { push({}); }

  /// Does the work in order, until the queue is closed.
  void serve() {
    for (std::packaged_task<void()> task = pop(); task.valid(); task = pop()) task();
  }

 private:
  void push(std::packaged_task<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    changed_.notify_one();
  }

  std::packaged_task<void()> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !tasks_.empty(); });
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> tasks_;
};

}  // namespace tpczip::jobs
