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

template <class V>
TPCZIP_LANE_FUNCTION V loadBytes(const U8* low, const U8* high) {
  return ofBytes(V::from(low), V::from(high));
}

template <class V>
TPCZIP_LANE_FUNCTION void storeBytes(const V& words, U8* low, U8* high) {
  words.storeAt(low);
  highByte(words).storeAt(high);
}

struct RowStream {
  enum Word : U8 { low, high };
  static constexpr U32 kWords = high + 1;
  static constexpr bool kSegmented = false;
  static constexpr Field kFirstField = rowCount;
  static constexpr Field kLastField = rowCount;
  template <class Coder>
  using Model = RowModel<Coder>;

  UnmanagedView<U32> counts;

  [[nodiscard]] KOKKOS_FUNCTION static U32 count() { return kSectorRows; }

  KOKKOS_FUNCTION void load(const EntryPlace& at, Entry& entry) const {
    Single::split(&counts(at.index), entry[low], entry[high]);
  }
  KOKKOS_FUNCTION void store(const EntryPlace& at, const Entry& entry) const {
    Single::join(entry[low], entry[high], &counts(at.index));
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

  KOKKOS_FUNCTION void load(const EntryPlace& at, Entry& entry) const {
    const std::size_t track = at.index;
    Single::split(&columns.firstTime(track), entry[timeLow], entry[timeHighAndSector]);
    entry[timeHighAndSector] = ofBytes(entry[timeHighAndSector], columns.firstSector(track));
    entry[pad] = columns.firstPad(track);
    entry[length] = columns.nClusters(track);
    entry[qPtAndRow] = loadBytes<Single>(&columns.qPt(track), &columns.firstRow(track));
  }

  KOKKOS_FUNCTION void store(const EntryPlace& at, const Entry& entry) const {
    const std::size_t track = at.index;
    Single::join(entry[timeLow], lowByte(entry[timeHighAndSector]), &columns.firstTime(track));
    highByte(entry[timeHighAndSector]).storeAt(&columns.firstSector(track));
    entry[pad].storeAt(&columns.firstPad(track));
    entry[length].storeAt(&columns.nClusters(track));
    storeBytes(entry[qPtAndRow], &columns.qPt(track), &columns.firstRow(track));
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

template <class V>
TPCZIP_LANE_FUNCTION void loadPosition(const FieldViews& columns, std::size_t index, Entries<V>& entries) {
  V::split(&columns.time(index), entries[timeLowWord], entries[timeHighAndFlagsWord]);
  entries[padWord] = V::from(&columns.pad(index));
}

/// After the position.
template <class V>
TPCZIP_LANE_FUNCTION void loadAttributes(const FieldViews& columns, std::size_t index, Entries<V>& entries) {
  entries[timeHighAndFlagsWord] = ofBytes(entries[timeHighAndFlagsWord], V::from(&columns.flags(index)));
  entries[widthsWord] = loadBytes<V>(&columns.sigmaPad(index), &columns.sigmaTime(index));
  entries[qMaxWord] = V::from(&columns.qMax(index));
  entries[qTotWord] = V::from(&columns.qTot(index));
}

template <class V>
TPCZIP_LANE_FUNCTION void storePosition(const FieldViews& columns, std::size_t index, const Entries<V>& entries) {
  V::join(entries[timeLowWord], lowByte(entries[timeHighAndFlagsWord]), &columns.time(index));
  entries[padWord].storeAt(&columns.pad(index));
}

template <class V>
TPCZIP_LANE_FUNCTION void storeAttributes(const FieldViews& columns, std::size_t index, const Entries<V>& entries) {
  highByte(entries[timeHighAndFlagsWord]).storeAt(&columns.flags(index));
  storeBytes(entries[widthsWord], &columns.sigmaPad(index), &columns.sigmaTime(index));
  entries[qMaxWord].storeAt(&columns.qMax(index));
  entries[qTotWord].storeAt(&columns.qTot(index));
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

  template <class V>
  TPCZIP_LANE_FUNCTION void load(const EntryPlace& at, Entries<V>& entries) const {
    entries[kKnownWord] = known(at);
    // A branch would keep a GPU from having the loads of several entries in flight. So there must be a residual.
    const std::size_t residual = at.isFirst ? 0 : at.index - at.segment - 1;
    loadPosition(columns.fields, residual, entries);
    entries[stepWord] = loadBytes<V>(&columns.rowDiff(residual), &columns.sectorDiff(residual));
    const auto clear = [&](Word word) { entries[word] = entries[word] & known(at); };
    clear(timeLowWord);
    clear(timeHighAndFlagsWord);
    clear(padWord);
    clear(stepWord);
    loadAttributes(columns.fields, at.index, entries);
  }

  template <class V>
  TPCZIP_LANE_FUNCTION void store(const EntryPlace& at, const Entries<V>& entries) const {
    storeAttributes(columns.fields, at.index, entries);
    if (at.isFirst) return;
    const std::size_t residual = at.index - at.segment - 1;
    storePosition(columns.fields, residual, entries);
    storeBytes(entries[stepWord], &columns.rowDiff(residual), &columns.sectorDiff(residual));
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(std::size_t index, U32 track, U32 half) const {
    columns.fields.prefetchHalf(index, index - track, half);
    detail::prefetch((half == 0 ? columns.rowDiff : columns.sectorDiff).data() + index - track + 63);
  }
};

struct UnattachedStream {
  static constexpr U32 kWords = qTotWord + 1;
  static constexpr bool kSegmented = true;
  static constexpr Field kFirstField = unattachedTime;
  static constexpr Field kLastField = unattachedQTot;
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

  template <class V>
  TPCZIP_LANE_FUNCTION void load(const EntryPlace& at, Entries<V>& entries) const {
    entries[kKnownWord] = known(at);
    loadPosition(columns, at.index, entries);
    loadAttributes(columns, at.index, entries);
  }

  template <class V>
  TPCZIP_LANE_FUNCTION void store(const EntryPlace& at, const Entries<V>& entries) const {
    storeAttributes(columns, at.index, entries);
    storePosition(columns, at.index, entries);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(std::size_t index, U32 /*row*/, U32 half) const {
    columns.prefetchHalf(index, index, half);
  }
};

}  // namespace tpczip::detail::ans::method2
