#pragma once

#include <cstdint>

#include "tpczip/frame.hpp"

namespace tpczip::detail::reference {

/// Track model 1, line by line as docs/specs/track-model.md states it, with its names and in 64 bits throughout.
class TrackFollower {
 public:
  TrackFollower(float solenoidBz, std::uint8_t qPtA, const Cluster& first);

  /// Gives `cluster`, whose other fields are set, its pad and time, and takes it in.
  void locate(Cluster& cluster, std::uint16_t padResidual, std::uint32_t timeResidual);

 private:
  void turn(std::int64_t sector);
  /// Gives dx.
  std::int64_t advance(std::uint32_t row);
  void correct(const Cluster& cluster, std::int64_t dx);

  Cluster previous_;
  std::int64_t x_ = 0;
  std::int64_t y_ = 0;
  std::int64_t u_ = 0;
  std::int64_t k_ = 0;
  std::int64_t t_ = 0;
  std::int64_t v_ = -1500;
  std::int64_t a_ = 4096;
  std::int64_t aMin_ = 0;
};

}  // namespace tpczip::detail::reference
