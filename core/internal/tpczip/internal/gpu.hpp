#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tpczip::detail {

struct Gpu {
  std::string name;
  std::string id;  ///< The same for all processes of a node that use this card, however they number it.
  std::uint64_t freeBytes = 0;
};

/// The GPUs among which Kokkos will choose. Call it before Kokkos starts.
unsigned visibleGpus();

/// The one that Kokkos has chosen, or nothing in a CPU build.
std::optional<Gpu> gpuInUse();

}  // namespace tpczip::detail
