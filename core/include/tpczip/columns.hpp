#pragma once

#include <cstdint>
#include <string_view>

#include "tpczip/header.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip {

struct ColumnInfo {
  std::string_view name;
  Length length;
};

// In the order of O2's offset table.
#define TPCZIP_COLUMNS(X)                  \
  X(qTotA, std::uint16_t, attached)        \
  X(qMaxA, std::uint16_t, attached)        \
  X(flagsA, std::uint8_t, attached)        \
  X(rowDiffA, std::uint8_t, residual)      \
  X(sliceLegDiffA, std::uint8_t, residual) \
  X(padResA, std::uint16_t, residual)      \
  X(timeResA, std::uint32_t, residual)     \
  X(sigmaPadA, std::uint8_t, attached)     \
  X(sigmaTimeA, std::uint8_t, attached)    \
  X(qPtA, std::uint8_t, track)             \
  X(rowA, std::uint8_t, track)             \
  X(sliceA, std::uint8_t, track)           \
  X(timeA, std::uint32_t, track)           \
  X(padA, std::uint16_t, track)            \
  X(qTotU, std::uint16_t, unattached)      \
  X(qMaxU, std::uint16_t, unattached)      \
  X(flagsU, std::uint8_t, unattached)      \
  X(padDiffU, std::uint16_t, unattached)   \
  X(timeDiffU, std::uint32_t, unattached)  \
  X(sigmaPadU, std::uint8_t, unattached)   \
  X(sigmaTimeU, std::uint8_t, unattached)  \
  X(nTrackClusters, std::uint16_t, track)  \
  X(nSliceRowClusters, std::uint32_t, row)

/// A header and the 23 columns, which lie in the frame's storage after `allocate`. A copy of one keeps that alive.
template <class Space>
struct CompressedFrame {
  FrameHeader header;

#define TPCZIP_MEMBER(name, Type, length) Kokkos::View<Type*, Space> name;
  TPCZIP_COLUMNS(TPCZIP_MEMBER)
#undef TPCZIP_MEMBER

  /// The index for selections, which `reachOf` gives. A small frame has none.
  Kokkos::View<std::uint32_t*, Space> reach;
  bool knowsReach = false;

  detail::ColumnStorage<Space> storage;

  /// Checks `newHeader`, takes it, and lays the columns out for its counts. The values are unspecified.
  void allocate(const ExecSpace& exec, const FrameHeader& newHeader);
};

using DeviceCompressedFrame = CompressedFrame<DeviceSpace>;
using HostCompressedFrame = CompressedFrame<MirrorSpace>;

/// Calls visit(info, view...) for each column, with that column of every frame given. Host only.
template <class Visitor, class... Frames>
void forEachColumn(const Visitor& visit, Frames&... frames) {
#define TPCZIP_VISIT(name, Type, length) visit(ColumnInfo{#name, Length::length}, frames.name...);
  TPCZIP_COLUMNS(TPCZIP_VISIT)
#undef TPCZIP_VISIT
}

}  // namespace tpczip
