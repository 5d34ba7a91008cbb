#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "report/results.hpp"

namespace tpczip::jobs {

/// About how many attached clusters of a frame from O2 are not where the encoder had them, and what shows it.
struct Inexactness {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
  std::string words;
};

/// Nothing unless the frame's witnesses, or else its lost and clamped clusters, speak against it.
std::optional<Inexactness> inexactnessOf(const FrameResult& frame);

}  // namespace tpczip::jobs
