#include "cuda_peers.hpp"
#include "streams.hpp"
#include "suite.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::perf {
namespace {

using Words = DeviceView<std::uint32_t>;

Words wordsOf(const Bytes<DeviceSpace>& bytes) {
  return Words(reinterpret_cast<std::uint32_t*>(bytes.view.data()), bytes.view.size() / sizeof(std::uint32_t));
}

void sumInOnePass(const ExecSpace& exec, const Words& from, const Words& to, ScanState& state,
                  const ScanOptions& options) {
  singlePassScan(
      "perf::singlePass", exec, from.size(), ScanSum<std::uint32_t>{},
      KOKKOS_LAMBDA(std::uint64_t i) { return from(i); },
      KOKKOS_LAMBDA(std::uint64_t i, const ScanPrefix<std::uint32_t>& sum, std::uint32_t) { to(i) = sum.exclusive; },
      state, options);
}

void sumWithKokkos(const ExecSpace& exec, const Words& from, const Words& to) {
  Kokkos::parallel_scan(
      "perf::parallelScan", Kokkos::RangePolicy<ExecSpace>(exec, 0, from.size()),
      KOKKOS_LAMBDA(std::uint64_t i, std::uint32_t& sum, bool isFinal) {
        const std::uint32_t value = from(i);
        if (isFinal) to(i) = sum;
        sum += value;
      });
}

/// Without options, it is Kokkos' scan.
Work scanWork(const std::shared_ptr<Streams>& streams, int threads, const std::optional<ScanOptions>& options) {
  const Words from = wordsOf(streams->from);
  const Words to = wordsOf(streams->to);
  return {from.size(), [=, exec = withThreads(threads), state = std::make_shared<ScanState>()](Counters&) {
            if (options) {
              sumInOnePass(exec, from, to, *state, *options);
            } else {
              sumWithKokkos(exec, from, to);
            }
            exec.fence();
          }};
}

Work plainSumWork(const std::shared_ptr<Streams>& streams, int threads, Kernels kernels) {
  const Words from = wordsOf(streams->from);
  const Words to = wordsOf(streams->to);
  return {from.size(), [=, exec = withThreads(threads), state = std::make_shared<ScanState>()](Counters&) {
            exclusiveSum(exec, from, to, *state, kernels);
            exec.fence();
          }};
}

#ifdef KOKKOS_ENABLE_CUDA
Work cubSumWork(const std::shared_ptr<Streams>& streams) {
  return {wordsOf(streams->from).size(), [=, temporary = std::make_shared<Bytes<DeviceSpace>>()](Counters&) {
            const ExecSpace exec;
            sumWithCub(exec, wordsOf(streams->from), wordsOf(streams->to), *temporary);
            exec.fence();
          }};
}
#endif

}  // namespace

void addScans(const Suite& suite) {
  const auto streams = lazily([&suite] { return Streams(suite.options().streamLength); });
  const Kernels kernels = suite.options().kernels;
  const std::map<std::string, std::optional<ScanOptions>> scans{
      {"scan/single_pass", ScanOptions{.kernels = kernels}},
      {"scan/single_pass_segmented", ScanOptions{.segmentLength = 10'000, .kernels = kernels}},
      {"scan/parallel_scan", std::nullopt}};
  for (const int threads : suite.options().threads) {
    suite.add("scan/exclusive_sum" + onThreads(threads), [=] { return plainSumWork(streams(), threads, kernels); });
  }
#ifdef KOKKOS_ENABLE_CUDA
  suite.add("scan/cub" + onThreads(1), [=] { return cubSumWork(streams()); });
#endif
  for (const auto& scan : scans) {
    for (const int threads : suite.options().threads) {
      suite.add(scan.first + onThreads(threads), [=] { return scanWork(streams(), threads, scan.second); });
    }
  }
}

}  // namespace tpczip::perf
