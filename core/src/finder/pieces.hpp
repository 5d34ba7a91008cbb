#pragma once

#include "finder/curvature.hpp"

namespace tpczip::detail::finder {

/// A chain as the sweep leaves it: within one sector.
struct Piece {
  U64 bid;  ///< The highest of those that would go on with this piece: a gain, then an index. Or 0.
  Hit head;
  U32 first;      ///< Among the points.
  U32 successor;  ///< The piece that it goes on with, or kNoIndex.
  std::int16_t curvature;
  std::int16_t beamCurvature;  ///< If it came from the beam line.
  U8 length;

  // The track that starts in this piece, if any.
  U8 trackOffset;
  U8 trackLength;
  U8 qPt;
  U32 firstSlot;

  [[nodiscard]] KOKKOS_FUNCTION I32 likelyCurvature() const {
    constexpr U32 kTellsCurvature = 28;
    return length < kTellsCurvature ? beamCurvature : curvature;
  }
};

/// What pieces and tracks are sorted by.
KOKKOS_FORCEINLINE_FUNCTION U32 originOf(Hit hit) { return sectorAt(hit.place()) * kTimeLimit + hit.time(); }

struct Chains {
  helix::Model model;
  UnmanagedView<Point>
      points;  ///< Piece by piece, outward. Their indices are their clusters', or kNoIndex once pruned.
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

/// Goes through the points of a piece and of its successors.
class Cursor {
 public:
  KOKKOS_FUNCTION Cursor(const Chains& chains, U32 piece, U32 offset) : chains_(&chains) {
    enter(piece);
    at_ += offset;
  }

  [[nodiscard]] KOKKOS_FUNCTION bool isDone() const { return at_ == end_; }
  [[nodiscard]] KOKKOS_FUNCTION Piece& piece() const { return chains_->pieces(piece_); }
  [[nodiscard]] KOKKOS_FUNCTION U32 offset() const { return at_ - piece().first; }
  KOKKOS_FUNCTION Point& operator*() const { return chains_->points(at_); }
  KOKKOS_FUNCTION Point* operator->() const { return &**this; }

  KOKKOS_FUNCTION void advance() {
    if (++at_ == end_ && piece().successor != kNoIndex) enter(piece().successor);
  }

 private:
  KOKKOS_FUNCTION void enter(U32 index) {
    piece_ = index;
    at_ = piece().first;
    end_ = at_ + piece().length;
  }

  const Chains* chains_;
  U32 piece_ = 0;
  U32 at_ = 0;
  U32 end_ = 0;
};

}  // namespace tpczip::detail::finder
