#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/gpu_seat.hpp"

namespace tpczip::app {

std::string versionText();

/// Removes Kokkos' variables from the environment, and gives whether there were any.
bool unsetKokkosVariables();

/// Keeps Kokkos initialised while it lives.
class BackEnd {
 public:
  /// `flags` are for Kokkos, which aborts if one of them or of its variables is wrong. Kokkos gives each rank of a
  /// launcher its own GPU. Any other run takes a seat on one, unless the user has chosen: on `earlierSeat`, if given.
  BackEnd(unsigned threads, std::vector<std::string> flags, bool isLaunched, std::optional<unsigned> earlierSeat);
  BackEnd(const BackEnd&) = delete;
  BackEnd& operator=(const BackEnd&) = delete;
  ~BackEnd();

  [[nodiscard]] std::optional<unsigned> seat() const { return seat_ ? std::optional(seat_->gpu()) : std::nullopt; }

 private:
  std::optional<GpuSeat> seat_;
};

}  // namespace tpczip::app
