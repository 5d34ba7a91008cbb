#pragma once

#include <functional>
#include <string>

#include "tpczip/config/job_reader.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::jobs {

/// Each of these may be empty. They are called one at a time, but mostly not on the thread that called `runJob`.
struct Listener {
  std::function<void(const std::string&)> warn{};
  std::function<void(const Progress&)> progress{};  ///< After each frame.
  std::function<void(const FileReport&)> fileEnded{};
  /// Asked many times a second. If it gives true, the job removes its unfinished outputs and ends as `stopped`.
  std::function<bool()> cancelled{};
};

/// Does in this process what `tpczip run` does. It prints nothing and catches no signal. Call it on the thread that
/// initialised Kokkos, whose threads run the kernels. Fill the job with the calls of job_reader.hpp, which check each
/// value. A wrong job is an Error, before any work. A bad file fails alone, and the report says why.
Report runJob(const config::Job& job, const Listener& listener = {});

}  // namespace tpczip::jobs
