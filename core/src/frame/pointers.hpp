#pragma once

#include "cluster/record.hpp"
#include "support/cpu.hpp"
#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// The seven fields of a run of clusters, as kernels capture them.
struct FieldPointers {
  U32* time;
  U16* pad;
  U8* sigmaTime;
  U8* sigmaPad;
  U16* qMax;
  U16* qTot;
  U8* flags;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Fields fields(std::size_t index) const {
    return {time[index], pad[index], sigmaTime[index], sigmaPad[index], qMax[index], qTot[index], flags[index]};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(std::size_t index, U32 tag = 0) const {
    return Record::of(fields(index), tag);
  }

  /// Stores all but the time and the pad.
  KOKKOS_FORCEINLINE_FUNCTION void storeAttributes(std::size_t index, const Record& record) const {
    sigmaTime[index] = static_cast<U8>(record.sigmaTime());
    sigmaPad[index] = static_cast<U8>(record.sigmaPad());
    qMax[index] = static_cast<U16>(record.qMax());
    qTot[index] = static_cast<U16>(record.qTot());
    flags[index] = static_cast<U8>(record.flags());
  }

  /// Starts to fetch one half of the cache lines of 64 clusters, whose time and pad have an index of their own.
  KOKKOS_FORCEINLINE_FUNCTION void prefetchHalf(std::size_t index, std::size_t positionIndex, std::size_t half) const {
    prefetch(time + positionIndex + 32 * half + 15);
    prefetch(time + positionIndex + 32 * half + 31);
    prefetch(pad + positionIndex + 32 * half + 31);
    prefetch(qMax + index + 32 * half);
    prefetch(qTot + index + 32 * half);
    prefetch((half == 0 ? sigmaTime : sigmaPad) + index);
    prefetch(flags + index);
  }

  /// Gives time and pad 0.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record loadAttributes(std::size_t index, U32 tag = 0) const {
    return Record::of({0, 0, sigmaTime[index], sigmaPad[index], qMax[index], qTot[index], flags[index]}, tag);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::size_t index, const Record& record) const {
    time[index] = record.time();
    pad[index] = static_cast<U16>(record.pad());
    storeAttributes(index, record);
  }
};

inline FieldPointers fieldsOf(const DeviceFrame& frame) {
  return {frame.time.data(), frame.pad.data(),  frame.sigmaTime.data(), frame.sigmaPad.data(),
          frame.qMax.data(), frame.qTot.data(), frame.flags.data()};
}

/// Their time and pad are the steps, if the frame has differences.
inline FieldPointers unattachedFieldsOf(const DeviceCompressedFrame& frame) {
  return {frame.timeDiffU.data(), frame.padDiffU.data(), frame.sigmaTimeU.data(), frame.sigmaPadU.data(),
          frame.qMaxU.data(),     frame.qTotU.data(),    frame.flagsU.data()};
}

/// The columns of the stored tracks, as kernels capture them.
struct AttachedPointers {
  /// Its time and pad are the residuals, which have an index of their own: they lack each track's first cluster.
  FieldPointers fields;
  U8* rowDiff;
  U8* sectorDiff;
  U8* qPt;
  U8* firstRow;
  U8* firstSector;
  U32* firstTime;
  U16* firstPad;
  U16* nClusters;
};

inline AttachedPointers attachedOf(const DeviceCompressedFrame& frame) {
  return {{frame.timeResA.data(), frame.padResA.data(), frame.sigmaTimeA.data(), frame.sigmaPadA.data(),
           frame.qMaxA.data(), frame.qTotA.data(), frame.flagsA.data()},
          frame.rowDiffA.data(),
          frame.sliceLegDiffA.data(),
          frame.qPtA.data(),
          frame.rowA.data(),
          frame.sliceA.data(),
          frame.timeA.data(),
          frame.padA.data(),
          frame.nTrackClusters.data()};
}

}  // namespace tpczip::detail
