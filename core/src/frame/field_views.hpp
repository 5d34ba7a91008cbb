#pragma once

#include "cluster/record.hpp"
#include "execution/cpu.hpp"
#include "execution/views.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// The seven fields of a run of clusters, as kernels capture them.
struct FieldViews {
  UnmanagedView<U32> time;
  UnmanagedView<U16> pad;
  UnmanagedView<U8> sigmaTime;
  UnmanagedView<U8> sigmaPad;
  UnmanagedView<U16> qMax;
  UnmanagedView<U16> qTot;
  UnmanagedView<U8> flags;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Fields fields(std::size_t index) const {
    return {time(index), pad(index), sigmaTime(index), sigmaPad(index), qMax(index), qTot(index), flags(index)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(std::size_t index) const {
    return Record::of(fields(index), 0);
  }

  /// Stores all but the time and the pad.
  KOKKOS_FORCEINLINE_FUNCTION void storeAttributes(std::size_t index, const Record& record) const {
    const auto widths = static_cast<U16>(record.padWidths >> 16);  // Narrowed once for both.
    sigmaTime(index) = static_cast<U8>(widths);
    sigmaPad(index) = static_cast<U8>(widths / 256);
    qMax(index) = static_cast<U16>(record.qMax());
    qTot(index) = static_cast<U16>(record.qTot());
    flags(index) = static_cast<U8>(record.flags());
  }

  /// Starts to fetch one half of the cache lines that end within 64 clusters, whose time and pad have an index of their
  /// own.
  KOKKOS_FORCEINLINE_FUNCTION void prefetchHalf(std::size_t index, std::size_t positionIndex, std::size_t half) const {
    prefetch(time.data() + positionIndex + 32 * half + 15);
    prefetch(time.data() + positionIndex + 32 * half + 31);
    prefetch(pad.data() + positionIndex + 32 * half + 31);
    prefetch(qMax.data() + index + 32 * half + 31);
    prefetch(qTot.data() + index + 32 * half + 31);
    prefetch((half == 0 ? sigmaTime : sigmaPad).data() + index + 63);
    prefetch(flags.data() + index + 63);
  }

  /// Called for every 16th index, it fetches all cache lines.
  KOKKOS_FORCEINLINE_FUNCTION void prefetchAt(std::size_t index) const {
    prefetch(time.data() + index);
    prefetch(pad.data() + index);
    prefetch(sigmaTime.data() + index);
    prefetch(sigmaPad.data() + index);
    prefetch(qMax.data() + index);
    prefetch(qTot.data() + index);
    prefetch(flags.data() + index);
  }

  /// Gives time and pad 0.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record loadAttributes(std::size_t index, U32 tag) const {
    const auto widths = static_cast<U16>(sigmaTime(index) + sigmaPad(index) * 256);  // Widened once for both.
    return {U32{flags(index)} << 24, U32{widths} << 16, qMax(index) | U32{qTot(index)} << 16, tag};
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::size_t index, const Record& record) const {
    time(index) = record.time();
    pad(index) = static_cast<U16>(record.pad());
    storeAttributes(index, record);
  }
};

inline FieldViews fieldsOf(const DeviceFrame& frame) {
  return {frame.time, frame.pad, frame.sigmaTime, frame.sigmaPad, frame.qMax, frame.qTot, frame.flags};
}

/// Their time and pad are the steps, if the frame has differences.
inline FieldViews unattachedFieldsOf(const DeviceCompressedFrame& frame) {
  return {frame.timeDiffU, frame.padDiffU, frame.sigmaTimeU, frame.sigmaPadU, frame.qMaxU, frame.qTotU, frame.flagsU};
}

/// The columns of the stored tracks, as kernels capture them.
struct AttachedViews {
  /// Its time and pad are the residuals, which have an index of their own: they lack each track's first cluster.
  FieldViews fields;
  UnmanagedView<U8> rowDiff;
  UnmanagedView<U8> sectorDiff;
  UnmanagedView<U8> qPt;
  UnmanagedView<U8> firstRow;
  UnmanagedView<U8> firstSector;
  UnmanagedView<U32> firstTime;
  UnmanagedView<U16> firstPad;
  UnmanagedView<U16> nClusters;
};

inline AttachedViews attachedOf(const DeviceCompressedFrame& frame) {
  return {{frame.timeResA, frame.padResA, frame.sigmaTimeA, frame.sigmaPadA, frame.qMaxA, frame.qTotA, frame.flagsA},
          frame.rowDiffA,
          frame.sliceLegDiffA,
          frame.qPtA,
          frame.rowA,
          frame.sliceA,
          frame.timeA,
          frame.padA,
          frame.nTrackClusters};
}

}  // namespace tpczip::detail
