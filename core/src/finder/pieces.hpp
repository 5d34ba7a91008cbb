#pragma once

#include "finder/curvature.hpp"

namespace tpczip::detail::finder {

/// What a chain is worth as a track. The larger is better.
struct Verdict {
  U32 word;

  KOKKOS_FUNCTION static Verdict of(I32 gain, U32 length, U32 qPt) {
    return {static_cast<U32>(lesser(gain, 65535)) << 16 | length << 8 | qPt};
  }
  /// What is left after a track's header.
  [[nodiscard]] KOKKOS_FUNCTION U32 profit() const {
    constexpr U32 kTrackCost = 330;
    return greater(word >> 16, U32{kTrackCost}) - kTrackCost;
  }
  /// 0 unless it pays.
  [[nodiscard]] KOKKOS_FUNCTION U32 length() const { return profit() != 0 ? word >> 8 & 0xFF : 0; }
  [[nodiscard]] KOKKOS_FUNCTION U8 qPt() const { return static_cast<U8>(word); }
};

/// A chain as the sweep leaves it: within one sector.
struct Piece {
  U64 bid;  ///< The highest of those that would go on with this piece: a gain, then an index. Or 0.
  Hit head;
  U32 first;      ///< Among the points.
  U32 successor;  ///< The piece that it goes on with, or kNoIndex.
  std::int16_t curvature;
  std::int16_t beamCurvature;  ///< If it came from the beam line.
  U8 length;
  Verdict verdict;  ///< On the chain that begins here, if one does.
  U32 firstSlot;    ///< Of its attached records.

  [[nodiscard]] KOKKOS_FUNCTION I32 likelyCurvature() const {
    constexpr U32 kTellsCurvature = 28;
    return length < kTellsCurvature ? beamCurvature : curvature;
  }
};

/// What pieces are sorted by.
KOKKOS_FORCEINLINE_FUNCTION U32 originOf(Hit hit) { return sectorAt(hit.place()) * kTimeLimit + hit.time(); }

struct Chains {
  helix::Model model;
  UnmanagedView<Point> points;  ///< Piece by piece, outward.
  UnmanagedView<Piece> pieces;  ///< By origin.

  [[nodiscard]] KOKKOS_FUNCTION Spot meanOf(U32 first, U32 count) const {
    Spot sum{0, 0};
    for (U32 at = first; at < first + count; ++at) {
      const helix::Row row = rowOf(model, points(at).row());
      sum = {sum.x + row.x(), sum.y + row.yOf(points(at).hit.pad())};
    }
    return {sum.x / static_cast<I32>(count), sum.y / static_cast<I32>(32 * count)};
  }

  [[nodiscard]] KOKKOS_FUNCTION Piece measure(U32 first, U32 length) const {
    constexpr U32 kGroup = 12;
    const U32 group = clamped(length / 4, 1U, kGroup);
    const Spot inner = meanOf(first, group);
    const Spot outer = meanOf(first + length - group, group);
    Piece piece{};
    piece.head = points(first).hit;
    piece.first = first;
    piece.successor = kNoIndex;
    piece.curvature = curvatureThrough(inner, meanOf(first + (length - group) / 2, group), outer);
    piece.beamCurvature = curvatureThrough({0, 0}, inner, outer);
    piece.length = static_cast<U8>(length);
    return piece;
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 qPtAt(const Piece& piece, I32 curvature) const {
    return qPtOf(curvature, model.field, sectorAt(piece.head.place()));
  }
};

}  // namespace tpczip::detail::finder
