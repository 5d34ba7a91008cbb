#include "machine/back_end.hpp"

#include <Kokkos_Core.hpp>
#include <cstdlib>

namespace tpczip::app {

std::string backEndName() { return Kokkos::DefaultExecutionSpace::name(); }

std::string versionText() {
#ifdef TPCZIP_WITH_MPI
  constexpr const char* kMpi = "with MPI";
#else
  constexpr const char* kMpi = "without MPI";
#endif
  return "tpczip " TPCZIP_VERSION " (back end " + backEndName() + ", Kokkos " + std::to_string(KOKKOS_VERSION_MAJOR) +
         "." + std::to_string(KOKKOS_VERSION_MINOR) + "." + std::to_string(KOKKOS_VERSION_PATCH) + ", " + kMpi + ")";
}

BackEnd::BackEnd(unsigned threads) {
  // Kokkos advises binding threads, which stacks every process on a node's first cores. Unbound, the system spreads
  // them. Kokkos itself gives each rank of a node its own GPU.
  Kokkos::initialize(
      Kokkos::InitializationSettings().set_num_threads(static_cast<int>(threads)).set_disable_warnings(true));
}

BackEnd::~BackEnd() { Kokkos::finalize(); }

std::optional<std::uint64_t> freeGpuBytes() {
  [[maybe_unused]] std::size_t free = 0;
  [[maybe_unused]] std::size_t total = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaMemGetInfo(&free, &total) == cudaSuccess) return free;
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipMemGetInfo(&free, &total) == hipSuccess) return free;
#endif
  return std::nullopt;
}

}  // namespace tpczip::app
