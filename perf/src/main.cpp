// The measuring half of scripts/perf, which calls it once for each part of the suite.

#include <benchmark/benchmark.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <iostream>

#include "frames.hpp"
#include "suite.hpp"
#include "tpczip/internal/gpu.hpp"

namespace tpczip::perf {

void addCommands(const Suite& suite) {
  for (const auto& command : suite.options().commands) {
    const auto run = [line = command.second](Counters&) {
      // NOLINTNEXTLINE(bugprone-command-processor): the suite asks for a shell command to be timed.
      if (std::system(line.c_str()) != 0) throw std::runtime_error("this failed: " + line);
    };
    suite.add(command.first, [run] { return Work{1, run}; });
  }
}

namespace {

using Adder = void (*)(const Suite&);

/// Each part with its yardsticks. All also have Z.
std::map<std::string, std::vector<Adder>> suiteParts() {
  return {{"codec", {addCodec, addCtf, addArithmetic}},
          {"device", {addDevice}},
          {"finder", {addFinder, addArithmetic}},
          {"stages", {addStages, addMemcpy}},
          {"sizes", {addSizes}},
          {"scan", {addScans, addMemcpy}},
          {"sorts", {addSorts}},
          {"peers", {addPeers}},
          {"commands", {addCommands, addArithmetic}}};
}

struct Request {
  Options options;
  std::string part;
  std::string file;
  std::uint64_t fileClusters = 0;
  std::uint64_t fileFrames = 1;
};

void declareFlags(CLI::App& app, Request& request) {
  Options& options = request.options;
  app.add_option("--input", options.input, "Take the base frame from this cluster file");
  app.add_option("--clusters", options.clusters, "Or simulate one of this size")->check(CLI::PositiveNumber);
  app.require_subcommand(1);

  CLI::App* measure = app.add_subcommand("measure", "Time one part; Google Benchmark's flags apply");
  measure->add_option("part", request.part)->required()->check(CLI::IsMember(suiteParts()));
  measure->add_option("--ctf", options.ctf);
  measure->add_option("--copies", options.copies)->check(CLI::PositiveNumber);
  measure->add_option("--sizes", options.sizes)->check(CLI::PositiveNumber);
  measure->add_option("--threads", options.threads)->check(CLI::PositiveNumber);
  measure->add_option("--stream-length", options.streamLength)->check(CLI::PositiveNumber);
  const std::map<std::string, Kernels> shapes{
      {"auto", Kernels::automatic}, {"host", Kernels::host}, {"team", Kernels::team}};
  measure->add_option("--kernels", options.kernels)->transform(CLI::CheckedTransformer(shapes));
  measure->add_option("--commands", options.commands, "Pairs of a name and a shell line");
  measure->add_option("--plant", options.plant);

  CLI::App* write = app.add_subcommand("write", "Write a cluster file, and print the clusters of a frame");
  write->add_option("file", request.file)->required();
  write->add_option("--about", request.fileClusters, "Clusters a frame")->required()->check(CLI::PositiveNumber);
  write->add_option("--frames", request.fileFrames);
}

void serve(const Request& request) {
  const Suite suite(request.options);
  if (request.part.empty()) {
    const HostFrame frame = frameOfAbout(suite.base(), request.fileClusters);
    writeFrames(request.file, frame, request.fileFrames);
    std::cout << frame.time.size() << '\n';
    return;
  }
  addZ(suite);
  const std::vector<Adder> adders = suiteParts().at(request.part);
  for (const Adder add : adders) add(suite);
  benchmark::AddCustomContext("compiler", TPCZIP_COMPILER);
  benchmark::AddCustomContext("back_end", ExecSpace::name());
  benchmark::AddCustomContext("device", detail::gpuInUse().value_or(detail::Gpu{"CPU", ""}).name);
  benchmark::AddCustomContext("kokkos", std::to_string(KOKKOS_VERSION));
  benchmark::AddCustomContext("base_clusters", std::to_string(suite.base().time.size()));
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace tpczip::perf

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  CLI::App app("The benchmarks behind scripts/perf");
  tpczip::perf::Request request;
  tpczip::perf::declareFlags(app, request);
  CLI11_PARSE(app, argc, argv);
  const Kokkos::ScopeGuard kokkos(Kokkos::InitializationSettings().set_disable_warnings(true));
  tpczip::perf::serve(request);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tpczip_perf: " << error.what() << '\n';
  return 1;
}
