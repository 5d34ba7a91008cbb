#pragma once

#include "execution/integers.hpp"
#include "tpczip/internal/cluster_format.hpp"
#include "tpczip/settings.hpp"

namespace tpczip::detail {

inline constexpr U32 kPadMask = 0xFFFF;

inline constexpr U32 kFlagsSplit = 3;
inline constexpr U32 kFlagEdge = 4;
inline constexpr U32 kFlagSingle = 8;

/// A cluster with a width below this lies on or near the centre of its pad or time bin.
inline constexpr U32 kNarrowWidth = 15;

struct Fields {
  U32 time, pad, sigmaTime, sigmaPad, qMax, qTot, flags;
};

/// A cluster in 16 bytes, so that moving it takes one instruction and fetching it one cache miss.
struct alignas(16) Record {
  U32 timeFlags;
  U32 padWidths;
  U32 charges;
  U32 tag;  ///< Whatever the stage at hand needs to remember.

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    visit(a.timeFlags, b.timeFlags), visit(a.padWidths, b.padWidths), visit(a.charges, b.charges), visit(a.tag, b.tag);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Record of(const Fields& f, U32 tag) {
    return {f.time | f.flags << 24, f.pad | f.sigmaTime << 16 | f.sigmaPad << 24, f.qMax | f.qTot << 16, tag};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 time() const { return timeFlags & kTimeMask; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 flags() const { return timeFlags >> 24; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 pad() const { return padWidths & kPadMask; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 sigmaTime() const { return padWidths >> 16 & 0xFF; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 sigmaPad() const { return padWidths >> 24; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 qMax() const { return charges & 0xFFFF; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 qTot() const { return charges >> 16; }

  /// The same cluster at another time and pad, which are taken modulo 2^24 and 2^16.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record at(U32 newTime, U32 newPad) const {
    return {(timeFlags & ~kTimeMask) | (newTime & kTimeMask), (padWidths & ~kPadMask) | (newPad & kPadMask), charges,
            tag};
  }
};

/// A time and a pad, or a step in both.
struct Position {
  U32 time, pad;
};

struct AddPositions {
  [[nodiscard]] KOKKOS_FUNCTION static Position identity() { return {0, 0}; }
  KOKKOS_FUNCTION Position operator()(const Position& a, const Position& b) const {
    return {a.time + b.time, a.pad + b.pad};
  }
};

/// A sector and a row in 16 bits. Unlike sector * kRows + row, it comes apart without a division.
KOKKOS_FORCEINLINE_FUNCTION U32 placeOf(U32 sector, U32 row) { return sector << 8 | row; }
KOKKOS_FORCEINLINE_FUNCTION U32 placeOfSectorRow(U32 sectorRow) {
  return placeOf(sectorRow / kRows, sectorRow % kRows);
}
KOKKOS_FORCEINLINE_FUNCTION U32 sectorAt(U32 place) { return place >> 8; }
KOKKOS_FORCEINLINE_FUNCTION U32 rowAt(U32 place) { return place & 0xFF; }
KOKKOS_FORCEINLINE_FUNCTION U32 sectorRowAt(U32 place) { return sectorAt(place) * kRows + rowAt(place); }

}  // namespace tpczip::detail
