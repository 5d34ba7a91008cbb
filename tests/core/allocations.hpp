#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace tpczip::test {

/// What Kokkos allocates while this lives, in any space.
class Allocations {
 public:
  Allocations() {
    held = most = 0;
    labels.clear();
    Kokkos::Tools::Experimental::set_allocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char* label, const void*, std::uint64_t bytes) {
          labels.emplace_back(label);
          most = std::max(most, held += static_cast<std::int64_t>(bytes));
        });
    Kokkos::Tools::Experimental::set_deallocate_data_callback(
        [](Kokkos_Profiling_SpaceHandle, const char*, const void*, std::uint64_t bytes) {
          held -= static_cast<std::int64_t>(bytes);
        });
  }
  Allocations(const Allocations&) = delete;
  Allocations& operator=(const Allocations&) = delete;
  ~Allocations() {
    Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
    Kokkos::Tools::Experimental::set_deallocate_data_callback(nullptr);
  }

  static inline std::int64_t held = 0;
  static inline std::int64_t most = 0;
  static inline std::vector<std::string> labels;
};

}  // namespace tpczip::test
