#include "tpczip/internal/gpu.hpp"

#include <algorithm>
#include <array>

#include "tpczip/error.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip::detail {
namespace {

[[maybe_unused]] void requireAnswer(bool answered) {
  if (!answered) throw Error(ErrorKind::io, "the GPU's driver does not say which device is in use");
}

/// As the vendors' tools print it.
template <class Bytes>
std::string uuidText(const Bytes& bytes) {
  std::string text;
  for (std::size_t at = 0; at < std::size(bytes); ++at) {
    if (at == 4 || at == 6 || at == 8 || at == 10) text += '-';
    for (const int shift : {4, 0}) text += "0123456789abcdef"[static_cast<std::uint8_t>(bytes[at]) >> shift & 15];
  }
  return text;
}

}  // namespace

unsigned visibleGpus() { return static_cast<unsigned>(std::max(Kokkos::num_devices(), 0)); }

std::optional<Gpu> gpuInUse() {
  [[maybe_unused]] std::size_t free = 0;
  [[maybe_unused]] std::size_t total = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  cudaDeviceProp properties{};
  requireAnswer(cudaGetDeviceProperties(&properties, Kokkos::device_id()) == cudaSuccess &&
                cudaMemGetInfo(&free, &total) == cudaSuccess);
  return Gpu{properties.name, uuidText(properties.uuid.bytes), free};
#elif defined(KOKKOS_ENABLE_HIP)
  hipDeviceProp_t properties{};
  std::array<char, 32> busId{};
  requireAnswer(hipGetDeviceProperties(&properties, Kokkos::device_id()) == hipSuccess &&
                hipDeviceGetPCIBusId(busId.data(), busId.size(), Kokkos::device_id()) == hipSuccess &&
                hipMemGetInfo(&free, &total) == hipSuccess);
  return Gpu{properties.name, busId.data(), free};
#elif defined(KOKKOS_ENABLE_SYCL)
  namespace intel = sycl::ext::intel::info::device;
  const sycl::device device = ExecSpace().sycl_queue().get_device();
  return Gpu{device.get_info<sycl::info::device::name>(),
             device.has(sycl::aspect::ext_intel_device_info_uuid) ? uuidText(device.get_info<intel::uuid>())
                                                                  : std::to_string(Kokkos::device_id()),
             device.has(sycl::aspect::ext_intel_free_memory) ? device.get_info<intel::free_memory>()
                                                             : device.get_info<sycl::info::device::global_mem_size>()};
#else
  return std::nullopt;
#endif
}

}  // namespace tpczip::detail
