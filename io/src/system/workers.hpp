#pragma once

#include <cstddef>
#include <functional>

namespace tpczip::detail {

/// Calls work(job, worker) for each job below `jobs`, on up to `threads` threads, of which the caller's is worker 0.
/// It makes do with fewer if the system gives no more. Of several exceptions it rethrows that of the lowest job.
void runJobs(std::size_t jobs, unsigned threads, const std::function<void(std::size_t, unsigned)>& work);

}  // namespace tpczip::detail
