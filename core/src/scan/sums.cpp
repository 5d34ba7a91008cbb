#include "execution/cpu.hpp"
#include "tpczip/scan.hpp"

#ifndef TPCZIP_GPU
#include "scan/sums_host.hpp"
#endif

namespace tpczip {
namespace {

template <class T>
Kokkos::View<const T, DeviceSpace> sumAny(const ExecSpace& exec, const DeviceView<const T>& from,
                                          const DeviceView<T>& to, ScanState& state, Kernels kernels) {
  if (from.size() != to.size()) throw Error(ErrorKind::badArgument, "exclusiveSum: the two Views differ in length");
#ifndef TPCZIP_GPU
  if (kernels != Kernels::team) return Kokkos::View<const T, DeviceSpace>(detail::sumOnHost<T>(exec, from, to, state));
#endif
  return singlePassScan(
      "tpczip::exclusiveSum", exec, from.size(), ScanSum<T>{}, KOKKOS_LAMBDA(std::uint64_t at) { return from(at); },
      KOKKOS_LAMBDA(std::uint64_t at, const ScanPrefix<T>& sum, T /*value*/) { to(at) = sum.exclusive; }, state,
      {.kernels = kernels});
}

}  // namespace

Kokkos::View<const std::uint32_t, DeviceSpace> exclusiveSum(const ExecSpace& exec,
                                                            const DeviceView<const std::uint32_t>& from,
                                                            const DeviceView<std::uint32_t>& to, ScanState& state,
                                                            Kernels kernels) {
  return sumAny(exec, from, to, state, kernels);
}

Kokkos::View<const std::uint64_t, DeviceSpace> exclusiveSum(const ExecSpace& exec,
                                                            const DeviceView<const std::uint64_t>& from,
                                                            const DeviceView<std::uint64_t>& to, ScanState& state,
                                                            Kernels kernels) {
  return sumAny(exec, from, to, state, kernels);
}

}  // namespace tpczip
