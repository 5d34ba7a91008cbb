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

/// What a case keeps from run to run.
struct ScanMemory {
  ScanState state;
  Bytes<DeviceSpace> forCub;
};

using Scan = std::function<void(const ExecSpace&, const Words& from, const Words& to, ScanMemory&)>;

Work scanWork(const std::shared_ptr<Streams>& streams, int threads, const Scan& scan) {
  return {wordsOf(streams->from).size(),
          [=, exec = withThreads(threads), own = std::make_shared<ScanMemory>()](Counters&) {
            scan(exec, wordsOf(streams->from), wordsOf(streams->to), *own);
            exec.fence();
          }};
}

}  // namespace

void addScans(const Suite& suite) {
  const auto streams = lazily([&suite] { return Streams(suite.options().streamLength); });
  const Kernels kernels = suite.options().kernels;
  const auto add = [&](const std::string& name, int threads, const Scan& scan) {
    suite.add("scan/" + name + onThreads(threads), [=] { return scanWork(streams(), threads, scan); });
  };
  const auto inOnePass = [](ScanOptions options) -> Scan {
    return [=](auto& exec, auto& from, auto& to, ScanMemory& own) { sumInOnePass(exec, from, to, own.state, options); };
  };
  for (const int threads : suite.options().threads) {
    add("exclusive_sum", threads,
        [=](auto& exec, auto& from, auto& to, ScanMemory& own) { exclusiveSum(exec, from, to, own.state, kernels); });
    add("parallel_scan", threads, [](auto& exec, auto& from, auto& to, ScanMemory&) { sumWithKokkos(exec, from, to); });
    add("single_pass", threads, inOnePass({.kernels = kernels}));
    add("single_pass_segmented", threads, inOnePass({.segmentLength = 10'000, .kernels = kernels}));
  }
#ifdef KOKKOS_ENABLE_CUDA
  add("cub", 1, [](auto& exec, auto& from, auto& to, ScanMemory& own) { sumWithCub(exec, from, to, own.forCub); });
#endif
}

}  // namespace tpczip::perf
