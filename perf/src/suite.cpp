#include "suite.hpp"

#include <benchmark/benchmark.h>

#include <chrono>

#include "frames.hpp"

namespace tpczip::perf {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kPlantedSlowdown = 1.3;
/// Shorter work is repeated, or the caches that the case before left would decide its time.
constexpr double kShortestSample = 0.05;

double secondsSince(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

double timeOnce(const Work& work, bool planted, Counters& counters) {
  const Clock::time_point start = Clock::now();
  work.run(counters);
  if (planted) {
    const double slowed = secondsSince(start) * kPlantedSlowdown;
    while (secondsSince(start) < slowed) benchmark::ClobberMemory();
  }
  return secondsSince(start);
}

void takeSample(benchmark::State& state, const Work& work, bool planted) {
  Counters counters;
  int runs = 0;
  for ([[maybe_unused]] auto iteration : state) {
    double seconds = 0;
    for (; seconds < kShortestSample; ++runs) seconds += timeOnce(work, planted, counters);
    state.SetIterationTime(seconds / runs);
  }
  state.counters["items"] = static_cast<double>(work.items);
  for (const auto& [name, value] : counters) state.counters[name] = value / runs;
}

}  // namespace

Suite::Suite(Options options)
    : options_(std::move(options)),
      base_(options_.input.empty() ? simulatedFrame(options_.clusters) : firstFrameOf(options_.input)) {}

// The cases hold Views, which must go before Kokkos does.
Suite::~Suite() { benchmark::ClearRegisteredBenchmarks(); }

void Suite::add(const std::string& name, std::function<Work()> prepare) const {
  const bool planted = !options_.plant.empty() && name.find(options_.plant) != std::string::npos;
  const auto warmWork = lazily([prepare = std::move(prepare)] {
    Work work = prepare();
    Counters ignored;
    work.run(ignored);
    return work;
  });
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) { takeSample(state, *warmWork(), planted); })
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

}  // namespace tpczip::perf
