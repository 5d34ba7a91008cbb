#pragma once

#include "finder/coding_trial.hpp"
#include "finder/pieces.hpp"

// How a piece finds the one that goes on from it, beyond a gap or a sector's border.
namespace tpczip::detail::finder {

/// What the points from `first` to `end` save in this trial.
KOKKOS_INLINE_FUNCTION I32 gainOf(const Chains& chains, CodingTrial& trial, U32 first, U32 end) {
  I32 gain = 0;
  for (U32 at = first; at < end; ++at) gain += trial.offer(chains.model, chains.points(at));
  return gain;
}

KOKKOS_INLINE_FUNCTION CodingTrial trialFrom(const Chains& chains, const Piece& piece, U32 at) {
  return {chains.model, chains.points(at), chains.qPtAt(piece, piece.likelyCurvature())};
}

/// What it saves to go on with `next`, against starting a track there.
KOKKOS_INLINE_FUNCTION I32 gainOfJoining(const Chains& chains, CodingTrial trial, const Piece& next) {
  constexpr U32 kCompared = 7;
  const U32 end = next.first + lesser<U32>(next.length, kCompared);
  CodingTrial alone = trialFrom(chains, next, next.first);
  return gainOf(chains, trial, next.first, end) - gainOf(chains, alone, next.first + 1, end);
}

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

KOKKOS_INLINE_FUNCTION bool isNear(const Chains& chains, helix::State state, Hit hit) {
  constexpr I32 kNear = 200;
  constexpr I32 kNearPerRow = 16;
  const helix::Row row = rowOf(chains.model, rowAt(hit.place()));
  const I32 reach = kNear + kNearPerRow * static_cast<I32>(rowAt(hit.place()) - rowAt(state.place));
  helix::moveBy(state, row.x() - state.x);
  const Residuals residuals = Residuals::of(hit, state, row);
  return greater(magnitude(residuals.pad), magnitude(residuals.time)) < reach;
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
  constexpr U32 kMostRows = 24;
  constexpr U32 kMostLooks = 128;
  constexpr U32 kMostTrials = 4;
  constexpr U32 kRunUp = 25;
  constexpr I32 kTimeMargin = 192;
  constexpr I32 kMostJoinCost = 138;
  Piece& piece = chains.pieces(index);
  const helix::State end = headingOf(chains, piece);
  const U32 row = rowAt(end.place);
  const auto time = static_cast<I32>(end.time >> 8);
  const I32 later = time + ((end.drift * (rowOf(chains.model, lesser(row + kMostRows, kRows - 1)).x() - end.x)) >> 11);
  const auto from = static_cast<U32>(greater(lesser(time, later) - kTimeMargin, 0));
  const auto to = static_cast<U32>(lesser<I32>(greater(time, later) + kTimeMargin, kTimeMask));

  const U32 runUp = piece.first + piece.length - lesser<U32>(piece.length, kRunUp);
  CodingTrial trial = trialFrom(chains, piece, runUp);
  U32 trials = 0;
  I32 best = 0;
  for (U32 turn = 0; turn < 2 && row + 1 < kRows; ++turn) {
    const U32 sector = turn == 0 ? sectorAt(end.place) : sectorBeside(end);
    helix::State state = end;
    helix::turn(state, sector);
    const U32 first = firstPieceFrom(chains, sector * kTimeLimit + from);
    for (U32 other = first; other < lesser(first + kMostLooks, lengthOf(chains.pieces)); ++other) {
      const Piece& next = chains.pieces(other);
      if (originOf(next.head) > sector * kTimeLimit + to || trials == kMostTrials) break;
      if (rowAt(next.head.place()) - row - 1 >= kMostRows || !isNear(chains, state, next.head)) continue;
      if (trials++ == 0) gainOf(chains, trial, runUp + 1, piece.first + piece.length);
      const I32 gain = gainOfJoining(chains, trial, next) + kMostJoinCost;
      if (gain <= best) continue;
      best = gain;
      piece.successor = other;
    }
  }
  return static_cast<U32>(best);
}

}  // namespace tpczip::detail::finder
