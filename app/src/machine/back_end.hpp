#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tpczip::app {

/// The name of Kokkos' execution space, such as OpenMP or Cuda.
std::string backEndName();
std::string versionText();

/// Keeps Kokkos initialised while it lives.
class BackEnd {
 public:
  /// `flags` are for Kokkos, which aborts if one of them or of its variables is wrong.
  BackEnd(unsigned threads, std::vector<std::string> flags);
  BackEnd(const BackEnd&) = delete;
  BackEnd& operator=(const BackEnd&) = delete;
  ~BackEnd();
};

/// The free memory of this process's GPU, if it uses one. Needs a BackEnd.
std::optional<std::uint64_t> freeGpuBytes();

}  // namespace tpczip::app
