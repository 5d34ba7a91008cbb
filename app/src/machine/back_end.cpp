#include "machine/back_end.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdlib>
#include "tpczip/error.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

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

BackEnd::BackEnd(unsigned threads, std::vector<std::string> flags) {
#ifdef _OPENMP
  // Kokkos waits at its barriers for as many threads as it asked for.
  omp_set_dynamic(0);
  if (omp_get_max_active_levels() == 0) omp_set_max_active_levels(1);
#endif
  // It is in `threads` already, where empty and 0 count as not set.
  const char* const variable = std::getenv("KOKKOS_NUM_THREADS");
  if (variable != nullptr && std::string_view(variable).find_first_not_of('0') == std::string_view::npos)
    unsetenv("KOKKOS_NUM_THREADS");
  // Kokkos advises binding threads, which stacks every process on a node's first cores. Unbound, the system spreads
  // them. Kokkos itself gives each rank of a node its own GPU.
  flags.insert(flags.begin(),
               {"tpczip", "--kokkos-disable-warnings", "--kokkos-num-threads=" + std::to_string(threads)});
  std::vector<char*> words(flags.size() + 1);
  std::ranges::transform(flags, words.begin(), [](std::string& flag) { return flag.data(); });
  auto count = static_cast<int>(flags.size());
  Kokkos::initialize(count, words.data());
  if (count > 1) throw Error(ErrorKind::badArgument, std::string(words[1]) + ": is not a flag of Kokkos");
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
