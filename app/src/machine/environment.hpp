#pragma once

#include <cstdlib>
#include <optional>

namespace tpczip::app {

/// The value of an environment variable that starts with a positive number.
inline std::optional<unsigned> countInEnvironment(const char* name) {
  const char* text = std::getenv(name);
  const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
  return count > 0 ? std::optional(static_cast<unsigned>(count)) : std::nullopt;
}

/// The thread count that the environment asks for.
inline std::optional<unsigned> threadsInEnvironment() {
  const auto threads = countInEnvironment("KOKKOS_NUM_THREADS");
  return threads ? threads : countInEnvironment("OMP_NUM_THREADS");
}

}  // namespace tpczip::app
