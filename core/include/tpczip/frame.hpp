#pragma once

#include <cstdint>
#include <memory_resource>

#include "tpczip/header.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip {

/// One cluster, as a predicate sees it. Times and pads are in 1/64 of a bin or pad, widths in 1/32.
struct Cluster {
  std::uint32_t time;
  std::uint16_t pad;
  std::uint8_t sigmaTime;
  std::uint8_t sigmaPad;
  std::uint16_t qMax;
  std::uint16_t qTot;
  std::uint8_t flags;
  std::uint8_t sector;
  std::uint8_t row;
};

/// A frame of clusters, grouped by sector and then by row, with its tracks.
/// The Views may be the caller's own, or lie in the frame's storage after `allocate`; a copy of one keeps that alive.
template <class Space>
struct Frame {
  template <class T>
  using Column = Kokkos::View<T*, Space>;

  float solenoidBz = 0;
  std::int32_t maxTimeBin = 0;

  Column<std::uint32_t> nClusters;  ///< kSectorRows entries, at sector * kRows + row.
  Column<std::uint32_t> time;
  Column<std::uint16_t> pad;
  Column<std::uint8_t> sigmaTime;
  Column<std::uint8_t> sigmaPad;
  Column<std::uint16_t> qMax;
  Column<std::uint16_t> qTot;
  Column<std::uint8_t> flags;
  Column<std::uint32_t> attachment;  ///< If empty, the words are derived from the tracks.

  Column<float> qPt;
  Column<std::uint8_t> ok;
  Column<std::uint8_t> looper;
  Column<std::uint32_t> nHits;
  Column<std::uint32_t> hitCluster;
  Column<std::uint8_t> hitState;

  detail::ColumnStorage<Space> storage;
  /// If set, `allocate` takes each column from this and not from the storage, and never gives it back.
  std::pmr::memory_resource* columnMemory = nullptr;

  [[nodiscard]] FrameShape shape() const {
    return {time.size(), qPt.size(), hitCluster.size(), attachment.size() != 0};
  }

  /// Points every View into the storage, which is reused if it is large enough. The values are unspecified.
  /// Throws if the shape is over the limits.
  void allocate(const ExecSpace& exec, const FrameShape& shape);
};

using DeviceFrame = Frame<DeviceSpace>;
using HostFrame = Frame<MirrorSpace>;

}  // namespace tpczip
