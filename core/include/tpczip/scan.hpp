#pragma once

#include <cstdint>
#include <string>

#include "tpczip/detail/scan_host_kernel.hpp"
#include "tpczip/detail/scan_team_kernel.hpp"
#include "tpczip/error.hpp"
#include "tpczip/scan_types.hpp"

namespace tpczip {

/// Scans `count` elements with decoupled look-back, reading each once. Queues its work on `exec` and does not wait.
///
/// - `op(a, b)` is associative, with `a` the earlier, and `op.identity()` is its neutral element, of the type Value.
/// - `map(i)` gives element i, as a Value or as a ScanItem.
/// - `consume(i, prefix, result)` gets the element's ScanPrefix and what `map(i)` gave.
///
/// Both are called once for each element, in no fixed order, `map(i)` before `consume(i, ...)`. So `consume(i, ...)`
/// may overwrite what only `map(i)` reads.
/// Returns the last inclusive prefix, or the identity if there is none. It lies in `state`, until that is used again.
template <class Op, class Map, class Consume>
Kokkos::View<const detail::ScanValue<Op>, DeviceSpace> singlePassScan(const std::string& label, const ExecSpace& exec,
                                                                      std::uint64_t count, const Op& op, const Map& map,
                                                                      const Consume& consume, ScanState& state,
                                                                      const ScanOptions& options = {}) {
  if (options.teamSize < 0 || options.itemsPerThread < 0) {
    throw Error(ErrorKind::badArgument, label + ": the team size and the items a thread cannot be negative");
  }
  using Job = detail::ScanJob<Op, Map, Consume>;
  using Total = Kokkos::View<const typename Job::Value, DeviceSpace>;
  const Job job{op, map, consume, count, options.segmentLength};
  if constexpr (detail::kScanRunsOnHost) {
    if (options.kernels != Kernels::team && options.teamSize <= 1) {
      return Total(detail::launchHostScan(label, exec, job, state, options));
    }
  }
  return Total(detail::launchTeamScan(label, exec, job, state, options));
}

/// Sets each element of `to` to the sum of those of `from` before it, which wraps. They may be the same View, but must
/// not overlap otherwise. It is that scan, but on a CPU it stores whole vectors, which no consumer can.
Kokkos::View<const std::uint32_t, DeviceSpace> exclusiveSum(const ExecSpace& exec,
                                                            const DeviceView<const std::uint32_t>& from,
                                                            const DeviceView<std::uint32_t>& to, ScanState& state,
                                                            Kernels kernels = Kernels::automatic);
Kokkos::View<const std::uint64_t, DeviceSpace> exclusiveSum(const ExecSpace& exec,
                                                            const DeviceView<const std::uint64_t>& from,
                                                            const DeviceView<std::uint64_t>& to, ScanState& state,
                                                            Kernels kernels = Kernels::automatic);

}  // namespace tpczip
