#pragma once

#include "coders/method2/block.hpp"
#include "execution/segments.hpp"
#include "frame/field_views.hpp"

// A frame's four streams: how the columns become entries, and back. The first two tell a decoder where the rows and the
// tracks of the other two begin.
namespace tpczip::detail::ans::method2 {

template <class Coder>
class RowModel;
template <class Coder>
class TrackModel;
template <class Coder>
class AttachedModel;
template <class Coder>
class UnattachedModel;

struct RowStream {
  static constexpr U32 kWords = 2;
  static constexpr bool kSegmented = false;
  static constexpr Field kFirstField = rowCount;
  static constexpr Field kLastField = rowCount;
  template <class Coder>
  using Model = RowModel<Coder>;

  UnmanagedView<U32> counts;

  [[nodiscard]] KOKKOS_FUNCTION static U32 count() { return kSectorRows; }

  [[nodiscard]] KOKKOS_FUNCTION Entry load(const EntryPlace& at) const {
    return {static_cast<U16>(counts(at.index)), static_cast<U16>(counts(at.index) >> 16)};
  }
  KOKKOS_FUNCTION void store(const EntryPlace& at, const Entry& entry) const {
    counts(at.index) = entry[0] | U32{entry[1]} << 16;
  }
};

struct TrackStream {
  enum Word : U8 { timeLow, timeHighAndSector, pad, length, qPtAndRow };
  static constexpr U32 kWords = qPtAndRow + 1;
  static constexpr bool kSegmented = false;
  static constexpr Field kFirstField = trackRow;
  static constexpr Field kLastField = trackLength;
  template <class Coder>
  using Model = TrackModel<Coder>;

  AttachedViews columns;

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return lengthOf(columns.qPt); }

  [[nodiscard]] KOKKOS_FUNCTION Entry load(const EntryPlace& at) const {
    const std::size_t track = at.index;
    return {static_cast<U16>(columns.firstTime(track)),
            static_cast<U16>(columns.firstTime(track) >> 16 | columns.firstSector(track) << 8), columns.firstPad(track),
            columns.nClusters(track), static_cast<U16>(columns.qPt(track) | columns.firstRow(track) << 8)};
  }

  KOKKOS_FUNCTION void store(const EntryPlace& at, const Entry& entry) const {
    const std::size_t track = at.index;
    columns.firstTime(track) = entry[timeLow] | (entry[timeHighAndSector] & 0xFFU) << 16;
    columns.firstSector(track) = static_cast<U8>(entry[timeHighAndSector] >> 8);
    columns.firstPad(track) = entry[pad];
    columns.nClusters(track) = entry[length];
    columns.qPt(track) = static_cast<U8>(entry[qPtAndRow]);
    columns.firstRow(track) = static_cast<U8>(entry[qPtAndRow] >> 8);
  }
};

/// The words of a cluster's entry.
enum Word : U8 {
  timeLowWord = kKnownWord + 1,
  timeHighAndFlagsWord,
  padWord,
  widthsWord,
  qMaxWord,
  qTotWord,
  stepWord
};

KOKKOS_FORCEINLINE_FUNCTION Entry entryOf(const FieldViews& columns, std::size_t index, U32 time, U16 pad, U16 known,
                                          U16 step) {
  return {known,
          static_cast<U16>(time),
          static_cast<U16>(time >> 16 | columns.flags(index) << 8),
          pad,
          static_cast<U16>(columns.sigmaPad(index) | columns.sigmaTime(index) << 8),
          columns.qMax(index),
          columns.qTot(index),
          step};
}

KOKKOS_FORCEINLINE_FUNCTION void storeAttributes(const FieldViews& columns, std::size_t index, const Entry& entry) {
  columns.flags(index) = static_cast<U8>(entry[timeHighAndFlagsWord] >> 8);
  columns.sigmaPad(index) = static_cast<U8>(entry[widthsWord]);
  columns.sigmaTime(index) = static_cast<U8>(entry[widthsWord] >> 8);
  columns.qMax(index) = entry[qMaxWord];
  columns.qTot(index) = entry[qTotWord];
}

KOKKOS_FORCEINLINE_FUNCTION void storePosition(const FieldViews& columns, std::size_t index, const Entry& entry) {
  columns.time(index) = entry[timeLowWord] | (entry[timeHighAndFlagsWord] & 0xFFU) << 16;
  columns.pad(index) = entry[padWord];
}

/// A track's first cluster has a step and residuals too, which are 0.
struct AttachedStream {
  static constexpr U32 kWords = stepWord + 1;
  static constexpr bool kSegmented = true;
  static constexpr Field kFirstField = attachedStep;
  static constexpr Field kLastField = attachedTime;
  template <class Coder>
  using Model = AttachedModel<Coder>;

  AttachedViews columns;
  Segments segments;

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return static_cast<U32>(segments.total); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION static U16 known(const EntryPlace& at) { return at.isFirst ? 0 : 0xFFFF; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Entry load(const EntryPlace& at) const {
    if (at.isFirst) return entryOf(columns.fields, at.index, 0, 0, 0, 0);
    const std::size_t residual = at.index - at.segment - 1;
    return entryOf(columns.fields, at.index, columns.fields.time(residual), columns.fields.pad(residual), known(at),
                   static_cast<U16>(columns.rowDiff(residual) | columns.sectorDiff(residual) << 8));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const EntryPlace& at, const Entry& entry) const {
    storeAttributes(columns.fields, at.index, entry);
    if (at.isFirst) return;
    const std::size_t residual = at.index - at.segment - 1;
    storePosition(columns.fields, residual, entry);
    columns.rowDiff(residual) = static_cast<U8>(entry[stepWord]);
    columns.sectorDiff(residual) = static_cast<U8>(entry[stepWord] >> 8);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(std::size_t index, U32 track, U32 half) const {
    columns.fields.prefetchHalf(index, index - track, half);
    detail::prefetch((half == 0 ? columns.rowDiff : columns.sectorDiff).data() + index - track + 63);
  }
};

struct UnattachedStream {
  static constexpr U32 kWords = qTotWord + 1;
  static constexpr bool kSegmented = true;
  static constexpr Field kFirstField = looseTime;
  static constexpr Field kLastField = looseQTot;
  template <class Coder>
  using Model = UnattachedModel<Coder>;
  static constexpr int kFewestPads = 66;

  FieldViews columns;
  Segments segments;
  UnmanagedView<const I32> padCounts;
  /// For the encoder, a row of lanes for each block, of the position before each lane's first cluster.
  UnmanagedView<const U16> startTimes;
  UnmanagedView<const U16> startPads;

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return static_cast<U32>(segments.total); }

  /// The row's length, and the top bit but for its first cluster.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U16 known(const EntryPlace& at) const {
    return static_cast<U16>(padCounts(static_cast<I32>(at.segment % kRows)) - kFewestPads + (at.isFirst ? 0 : 0x8000));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Entry load(const EntryPlace& at) const {
    return entryOf(columns, at.index, columns.time(at.index), columns.pad(at.index), known(at), 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const EntryPlace& at, const Entry& entry) const {
    storeAttributes(columns, at.index, entry);
    storePosition(columns, at.index, entry);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(std::size_t index, U32 /*row*/, U32 half) const {
    columns.prefetchHalf(index, index, half);
  }
};

}  // namespace tpczip::detail::ans::method2
