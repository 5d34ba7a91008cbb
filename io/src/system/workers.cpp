#include "system/workers.hpp"

#include <sched.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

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

}  // namespace

void runJobs(std::size_t jobs, unsigned threads, const std::function<void(std::size_t, unsigned)>& work) {
  static const cpu_set_t cores = coresOfAllPlaces();
  std::vector<std::exception_ptr> errors(jobs);
  std::atomic<std::size_t> next = 0;
  const auto drain = [&](unsigned worker) {
    for (std::size_t job = next++; job < jobs; job = next++) {
      try {
        work(job, worker);
      } catch (...) {
        errors[job] = std::current_exception();
      }
    }
  };
  std::vector<std::jthread> workers;
  for (unsigned worker = 1; worker < std::min<std::size_t>(threads, jobs); ++worker) {
    try {
      workers.emplace_back([&drain, worker] {
        if (CPU_COUNT(&cores) != 0) sched_setaffinity(0, sizeof cores, &cores);
        drain(worker);
      });
    } catch (const std::exception&) {
      break;
    }
  }
  drain(0);
  workers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tpczip::detail
