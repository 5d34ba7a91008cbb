#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/gpu_seat.hpp"
#include "tpczip/internal/gpu.hpp"

namespace tpczip::jobs {

/// The name of Kokkos' execution space, such as OpenMP or Cuda.
std::string backEndName();
std::string versionText();

/// Keeps Kokkos initialised while it lives.
class BackEnd {
 public:
  /// `flags` are for Kokkos, which aborts if one of them or of its variables is wrong. Kokkos gives each rank of a
  /// launcher its own GPU. Any other run takes a seat on one, unless the user has chosen: on `earlierSeat`, if given.
  BackEnd(unsigned threads, std::vector<std::string> flags, bool isLaunched, int earlierSeat);
  BackEnd(const BackEnd&) = delete;
  BackEnd& operator=(const BackEnd&) = delete;
  ~BackEnd();

  /// Nothing on a CPU.
  [[nodiscard]] std::optional<detail::Gpu> gpu() const;
  [[nodiscard]] int seat() const { return seat_ ? static_cast<int>(seat_->gpu()) : kNoSeat; }

 private:
  std::optional<GpuSeat> seat_;
};

}  // namespace tpczip::jobs
