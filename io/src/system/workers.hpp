#pragma once

#include <cstddef>
#include <functional>

namespace tpczip::detail {

/// Calls work(job, worker) for each job below `jobs`, on up to `threads` threads, of which the caller's is worker 0.
/// It makes do with fewer if the system, or the caller's ThreadLease, gives no more. Of several exceptions it rethrows
/// that of the lowest job.
void runJobs(std::size_t jobs, unsigned threads, const std::function<void(std::size_t, unsigned)>& work);

/// The most of `threads` that `runJobs` may start from this thread. Memory for more workers would be idle.
unsigned usableThreads(unsigned threads);

}  // namespace tpczip::detail
