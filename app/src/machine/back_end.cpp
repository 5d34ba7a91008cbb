#include "machine/back_end.hpp"

#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdlib>

#include "tpczip/error.hpp"
#include "tpczip/jobs/machine.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace tpczip::app {
namespace {

bool userChoosesGpu(const std::vector<std::string>& flags) {
  const auto chooses = [](const std::string& flag) { return flag.find("device-id") != std::string::npos; };
  return std::ranges::any_of(flags, chooses) || std::getenv("KOKKOS_DEVICE_ID") != nullptr ||
         std::getenv("KOKKOS_MAP_DEVICE_ID_BY") != nullptr;
}

}  // namespace

std::string versionText() {
#ifdef TPCZIP_WITH_MPI
  constexpr const char* kMpi = "with MPI";
#else
  constexpr const char* kMpi = "without MPI";
#endif
  return "tpczip " TPCZIP_VERSION " (back end " + jobs::backEndName() + ", Kokkos " +
         std::to_string(KOKKOS_VERSION_MAJOR) + "." + std::to_string(KOKKOS_VERSION_MINOR) + "." +
         std::to_string(KOKKOS_VERSION_PATCH) + ", " + kMpi + ")";
}

bool unsetKokkosVariables() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (text.starts_with("KOKKOS_")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  return !names.empty();
}

BackEnd::BackEnd(unsigned threads, std::vector<std::string> flags, bool isLaunched,
                 std::optional<unsigned> earlierSeat) {
#ifdef _OPENMP
  // Kokkos waits at its barriers for as many threads as it asked for.
  omp_set_dynamic(0);
  if (omp_get_max_active_levels() == 0) omp_set_max_active_levels(1);
#endif
  // It is in `threads` already, where empty and 0 count as not set.
  const char* const variable = std::getenv("KOKKOS_NUM_THREADS");
  if (variable != nullptr && std::string_view(variable).find_first_not_of('0') == std::string_view::npos)
    unsetenv("KOKKOS_NUM_THREADS");
  if (!isLaunched && !userChoosesGpu(flags)) {
    const unsigned gpus = jobs::countGpus();
    if (gpus > 1) flags.push_back("--kokkos-device-id=" + std::to_string(seat_.emplace(gpus, earlierSeat).gpu()));
  }
  // Kokkos advises binding threads, which stacks every process on a node's first cores. Unbound, the system spreads
  // them.
  flags.insert(flags.begin(),
               {"tpczip", "--kokkos-disable-warnings", "--kokkos-num-threads=" + std::to_string(threads)});
  std::vector<char*> words(flags.size() + 1);
  std::ranges::transform(flags, words.begin(), [](std::string& flag) { return flag.data(); });
  auto count = static_cast<int>(flags.size());
  Kokkos::initialize(count, words.data());
  if (count > 1) throw Error(ErrorKind::badArgument, std::string(words[1]) + ": is not a flag of Kokkos");
}

BackEnd::~BackEnd() { Kokkos::finalize(); }

}  // namespace tpczip::app
