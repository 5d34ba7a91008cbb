#include "system/workers.hpp"

#include <sched.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "tpczip/internal/thread_budget.hpp"

namespace tpczip::detail {
namespace {

/// The cores of all of OpenMP's places; none if it does not bind threads. Where it does, it has pinned the main
/// thread to the first place, and every thread that descends from that one would stay there.
cpu_set_t coresOfAllPlaces() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
#ifdef _OPENMP
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
#endif
  return cores;
}

thread_local ThreadLease* leaseOfThread = nullptr;

}  // namespace

void ThreadBudget::take(unsigned threads) {
  if (threads == 0) return;
  std::unique_lock lock(mutex_);
  const std::uint64_t ticket = arrived_++;
  changed_.wait(lock, [&] { return served_ == ticket && spare_ >= threads; });
  spare_ -= threads;
  if (++served_ != arrived_ && spare_ != 0) changed_.notify_all();
}

bool ThreadBudget::takeIfSpare() {
  const std::scoped_lock lock(mutex_);
  if (served_ != arrived_ || spare_ == 0) return false;
  --spare_;
  return true;
}

void ThreadBudget::give(unsigned threads) {
  const std::scoped_lock lock(mutex_);
  spare_ += threads;
  changed_.notify_all();
}

ThreadLease::ThreadLease(ThreadBudget* budget, unsigned threads, Borrows borrows) : budget_(budget), borrows_(borrows) {
  resize(threads);
  if (budget_ != nullptr) leaseOfThread = this;
}

ThreadLease::~ThreadLease() {
  resize(0);
  leaseOfThread = nullptr;
}

ThreadLease* ThreadLease::current() { return leaseOfThread; }

void ThreadLease::resize(unsigned threads) {
  if (budget_ == nullptr || threads == threads_) return;
  // Two that each kept some while they waited for more could wait for ever.
  budget_->give(std::exchange(threads_, threads));
  budget_->take(threads);
}

Waiting::Waiting() : lease_(leaseOfThread), threads_(lease_ != nullptr ? lease_->threads() : 0) {
  if (lease_ != nullptr) lease_->resize(0);
}

Waiting::~Waiting() {
  if (lease_ != nullptr) lease_->resize(threads_);
}

unsigned usableThreads(unsigned threads) {
  const ThreadLease* const lease = ThreadLease::current();
  return std::max(lease == nullptr || lease->lender() != nullptr ? threads : std::min(threads, lease->threads()), 1U);
}

void runJobs(std::size_t jobs, unsigned threads, const std::function<void(std::size_t, unsigned)>& work) {
  static const cpu_set_t cores = coresOfAllPlaces();
  std::vector<std::exception_ptr> errors(jobs);
  std::atomic<std::size_t> next = 0;
  const auto run = [&](std::size_t job, unsigned worker) {
    try {
      work(job, worker);
    } catch (...) {
      errors[job] = std::current_exception();
    }
  };
  const ThreadLease* const lease = ThreadLease::current();
  const unsigned own = lease != nullptr ? std::max(lease->threads(), 1U) : threads;
  std::vector<std::jthread> workers;
  const auto addWorkers = [&] {
    for (auto worker = static_cast<unsigned>(workers.size() + 1); worker < std::min<std::size_t>(threads, jobs);
         ++worker) {
      ThreadBudget* const lender = worker < own ? nullptr : lease->lender();
      if (next >= jobs || (worker >= own && (lender == nullptr || !lender->takeIfSpare()))) return;
      try {
        workers.emplace_back([&, worker, lender] {
          if (CPU_COUNT(&cores) != 0) sched_setaffinity(0, sizeof cores, &cores);
          for (std::size_t job = next++; job < jobs; job = next++) run(job, worker);
          if (lender != nullptr) lender->give(1);
        });
      } catch (const std::exception&) {
        if (lender != nullptr) lender->give(1);
        threads = worker;
      }
    }
  };
  for (std::size_t job = next++; job < jobs; job = next++) {
    addWorkers();  // Before each job, since threads may have become spare.
    run(job, 0);
  }
  workers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tpczip::detail
