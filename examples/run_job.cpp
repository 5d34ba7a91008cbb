// Runs a job file in this process, and prints what became of each file: run_job JOB.json

#include <Kokkos_Core.hpp>
#include <iostream>
#include <tpczip/jobs.hpp>

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 2) {
    std::cerr << "usage: run_job JOB.json\n";
    return 2;
  }
  tpczip::config::Job job;
  tpczip::config::readJobFile(argv[1], job);
  const tpczip::jobs::Report report =
      tpczip::jobs::runJob(job, {.warn = [](const std::string& text) { std::cerr << text << '\n'; }});
  for (const auto& [file, result] : report.files) {
    std::cout << file.name() << ": " << result.bytes << " bytes\n";
    for (const std::string& error : result.errors) std::cerr << error << '\n';
  }
  return report.status == tpczip::jobs::JobStatus::done ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
