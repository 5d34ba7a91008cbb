// What the machine itself can do: the yardsticks for scaling and for work that memory bounds.

#include <benchmark/benchmark.h>

#include <cstring>

#include "streams.hpp"
#include "suite.hpp"

namespace tpczip::perf {
namespace {

using HostExec = Kokkos::DefaultHostExecutionSpace;

/// Calls share(begin, end) on each thread, with equal parts of `count`.
template <class Share>
void shareOut(const HostExec& host, int threads, std::uint64_t count, Share share) {
  Kokkos::parallel_for("perf::shareOut", Kokkos::RangePolicy<HostExec>(host, 0, threads).set_chunk_size(1),
                       [=](int thread) { share(count * thread / threads, count * (thread + 1) / threads); });
  host.fence();
}

void spinArithmetic(std::uint64_t begin, std::uint64_t end) {
  std::uint64_t state = begin;
  for (std::uint64_t step = begin; step < end; ++step) state = (state ^ state >> 29) * 0xBF58476D1CE4E5B9 + step;
  benchmark::DoNotOptimize(state);
}

Work memcpyWork(const std::shared_ptr<Streams>& streams, int threads) {
  const std::uint64_t bytes = streams->from.view.size();
  return {bytes, [=, exec = withThreads(threads), host = withThreads<HostExec>(threads)](Counters&) {
            const auto& from = streams->from.view;
            const auto& to = streams->to.view;
            if constexpr (std::is_same_v<ExecSpace, HostExec>) {
              shareOut(host, threads, bytes, [&](std::uint64_t begin, std::uint64_t end) {
                std::memcpy(to.data() + begin, from.data() + begin, end - begin);
              });
            } else {
              Kokkos::deep_copy(exec, to, from);
              exec.fence();
            }
          }};
}

}  // namespace

void addArithmetic(const Suite& suite) {
  const std::uint64_t steps = suite.options().streamLength;
  for (const int threads : suite.options().threads) {
    suite.add("yardstick/arithmetic" + onThreads(threads), [=] {
      const auto host = withThreads<HostExec>(threads);
      return Work{steps, [=](Counters&) { shareOut(host, threads, steps, spinArithmetic); }};
    });
  }
}

void addMemcpy(const Suite& suite) {
  const auto streams = lazily([&suite] { return Streams(suite.options().streamLength); });
  for (const int threads : suite.options().threads) {
    suite.add("yardstick/memcpy" + onThreads(threads), [=] { return memcpyWork(streams(), threads); });
  }
}

}  // namespace tpczip::perf
