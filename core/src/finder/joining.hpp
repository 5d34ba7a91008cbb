#pragma once

#include "finder/pieces.hpp"

// How a piece finds the one that goes on from it, beyond a gap or a sector's border.
namespace tpczip::detail::finder {

/// The state at a piece's end, from its last point and one a little before.
KOKKOS_INLINE_FUNCTION helix::State headingOf(const Chains& chains, const Piece& piece) {
  constexpr U32 kLever = 10;
  const U32 last = piece.first + piece.length - 1;
  const Point& from = chains.points(last - lesser<U32>(piece.length - 1, kLever));
  const Point& to = chains.points(last);
  const helix::Row fromRow = rowOf(chains.model, from.row());
  const helix::Row toRow = rowOf(chains.model, to.row());
  const I32 dx = toRow.x() - fromRow.x();
  const I32 y = toRow.yOf(to.hit.pad());
  const I32 slope = (y - fromRow.yOf(from.hit.pad())) * 512 / dx + ((piece.likelyCurvature() * dx) >> 14);
  const I32 drift = helix::limit(static_cast<I32>(to.hit.time() - from.hit.time()), 65535) * 2048 / dx;
  return {toRow.x(),
          y,
          helix::limit(slope, helix::kMostSlope),
          piece.likelyCurvature(),
          to.hit.time() << 8,
          helix::limit(drift, helix::kMostDrift),
          0,
          0,
          to.hit.place()};
}

KOKKOS_INLINE_FUNCTION Residuals missOf(const Chains& chains, helix::State state, Hit hit) {
  const helix::Row row = rowOf(chains.model, rowAt(hit.place()));
  helix::moveBy(state, row.x() - state.x);
  return Residuals::of(hit, state, row);
}

/// What it saves to go on with `next`, against starting a track there, by how well its place and its direction agree.
KOKKOS_INLINE_FUNCTION I32 gainOfJoining(const Chains& chains, const helix::State& state, const Piece& next) {
  constexpr I32 kNear = 256;
  constexpr I32 kNearPerRow = 16;
  constexpr U32 kCompared = 12;
  constexpr I32 kJoinGain = 480;
  constexpr I32 kUsualMiss = 48;
  constexpr I32 kUsualSwerve = 64;
  const Residuals near = missOf(chains, state, next.head);
  const I32 reach = kNear + kNearPerRow * static_cast<I32>(rowAt(next.head.place()) - rowAt(state.place));
  if (greater(magnitude(near.pad), magnitude(near.time)) >= reach) return 0;
  const Residuals far = missOf(chains, state, chains.points(next.first + lesser<U32>(next.length - 1, kCompared)).hit);
  const auto costOf = [](I32 miss, I32 usual) { return bitsOf(lesser(magnitude(miss), 8191) + usual); };
  return kJoinGain - costOf(near.pad, kUsualMiss) - costOf(near.time, kUsualMiss) -
         costOf(far.pad - near.pad, kUsualSwerve) - costOf(far.time - near.time, kUsualSwerve);
}

KOKKOS_INLINE_FUNCTION U32 firstPieceFrom(const Chains& chains, U32 origin) {
  U32 first = 0;
  for (U32 left = lengthOf(chains.pieces); left > 1; left -= left / 2)
    first += originOf(chains.pieces(first + left / 2).head) < origin ? left / 2 : 0;
  return first + (originOf(chains.pieces(first).head) < origin ? 1 : 0);
}

/// The sector beyond the nearer edge.
KOKKOS_INLINE_FUNCTION U32 sectorBeside(const helix::State& state) {
  constexpr U32 kSide = model::kSectorsPerSide;
  const U32 own = sectorAt(state.place);
  return own / kSide * kSide + (own + ((state.y > 0) == (own < kSide) ? 1 : kSide - 1)) % kSide;
}

/// Sets the piece's successor to the one that saves most, if any, and gives its bid for that.
KOKKOS_INLINE_FUNCTION U32 chooseSuccessor(const Chains& chains, U32 index) {
  constexpr U32 kMostRows = 20;
  constexpr U32 kMostLooks = 128;
  constexpr I32 kTimeMargin = 192;
  constexpr I32 kEdgeMargin = 128;
  Piece& piece = chains.pieces(index);
  const helix::State end = headingOf(chains, piece);
  const U32 row = rowAt(end.place);
  if (row + 1 == kRows) return 0;
  const helix::Row farRow = rowOf(chains.model, lesser(row + kMostRows, kRows - 1));
  helix::State far = end;
  helix::moveBy(far, farRow.x() - end.x);
  const auto time = static_cast<I32>(end.time >> 8);
  const I32 later = time + (static_cast<I32>(far.time - end.time) >> 8);
  const auto from = static_cast<U32>(greater(lesser(time, later) - kTimeMargin, 0));
  const auto to = static_cast<U32>(lesser<I32>(greater(time, later) + kTimeMargin, kTimeMask));
  const bool leaves =
      magnitude(static_cast<I32>(farRow.padOf(far.y)) - farRow.centrePad()) + kEdgeMargin > farRow.centrePad();

  I32 best = 0;
  for (U32 turn = 0; turn < (leaves ? 2 : 1); ++turn) {
    const U32 sector = turn == 0 ? sectorAt(end.place) : sectorBeside(far);
    helix::State state = end;
    helix::turn(state, sector);
    const U32 first = firstPieceFrom(chains, sector * kTimeLimit + from);
    for (U32 other = first; other < lesser(first + kMostLooks, lengthOf(chains.pieces)); ++other) {
      const Piece& next = chains.pieces(other);
      if (originOf(next.head) > sector * kTimeLimit + to) break;
      if (rowAt(next.head.place()) - row - 1 >= kMostRows) continue;
      const I32 gain = gainOfJoining(chains, state, next);
      if (gain <= best) continue;
      best = gain;
      piece.successor = other;
    }
  }
  return static_cast<U32>(best);
}

}  // namespace tpczip::detail::finder
