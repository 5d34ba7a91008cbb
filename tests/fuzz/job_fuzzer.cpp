// Any bytes, as a job file or as the text after --set, give a job or an Error.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "config/idle_keys.hpp"
#include "tpczip/config/job_reader.hpp"
#include "tpczip/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  tpczip::config::Job job;
  try {
    if (text.starts_with('=')) {
      tpczip::config::applyAssignment(text.substr(1), job);
    } else {
      tpczip::config::readJobText(text, "job.json", "jobs", job);
    }
    tpczip::config::checkJob(job);
    tpczip::config::describeIdleKeys(job);
  } catch (const tpczip::Error& error) {
    if (error.kind() != tpczip::ErrorKind::badArgument) throw;
  }
  return 0;
}
