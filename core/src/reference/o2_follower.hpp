#pragma once

#include <vector>

#include "tpczip/frame.hpp"
#include "tpczip/header.hpp"

namespace tpczip::detail::reference {

struct O2Step {
  std::uint8_t sector;
  std::uint8_t row;
  bool changesLeg;
  std::uint16_t padResidual;
  std::uint32_t timeResidual;
};

struct O2Position {
  std::uint16_t pad;
  std::uint32_t time;
  bool wasClamped;
};

/// Track models 2 to 4 in plain branches, one step after the other. Gives a position for each step up to the first that
/// fails.
std::vector<O2Position> followO2Track(const FrameHeader& header, std::uint8_t qPtA, const Cluster& first,
                                      const std::vector<O2Step>& steps);

}  // namespace tpczip::detail::reference
