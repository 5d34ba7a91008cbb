#pragma once

#include "finder/coding_trial.hpp"
#include "finder/pieces.hpp"

// How a chain of pieces becomes a track, or none.
namespace tpczip::detail::finder {

struct Stretch {
  Cursor start;
  U32 length;
  I32 gain;
};

/// The stretch of a chain that saves most. With `marks`, the points that it passes over lose their index.
KOKKOS_INLINE_FUNCTION Stretch bestStretch(const Chains& chains, U32 piece, U32 qPt, bool marks) {
  constexpr I32 kLeastKeptGain = -40;
  constexpr U32 kMostSkips = 2;
  constexpr I32 kRestart = -132;
  Cursor cursor(chains, piece, 0);
  Stretch now{cursor, 1, 0};
  Stretch best = now;
  CodingTrial trial(chains.model, *cursor, qPt);
  U32 skips = 0;
  for (cursor.advance(); !cursor.isDone(); cursor.advance()) {
    const bool mayBeSkipped =
        skips < kMostSkips && now.length > 3 && cursor->row() == rowAt(trial.state().place) + 1 + skips;
    const I32 leastGain = mayBeSkipped ? kLeastKeptGain : CodingTrial::kAnyGain;
    const I32 gain = trial.offer(chains.model, *cursor, leastGain);
    if (gain < leastGain) {
      if (marks) cursor->index = kNoIndex;
      ++skips;
      continue;
    }
    skips = 0;
    now.gain += gain;
    ++now.length;
    if (now.gain > best.gain) best = now;
    if (now.gain < kRestart) {
      now = {cursor, 1, 0};
      trial = CodingTrial(chains.model, *cursor, qPt);
    }
  }
  return best;
}

/// Notes the track of the chain that begins with this piece, if it pays for its header.
KOKKOS_INLINE_FUNCTION void prune(const Chains& chains, U32 index) {
  constexpr U32 kShortChain = 40;
  constexpr I32 kTrackCost = 330;
  I32 sum = 0;
  I32 weights = 0;
  U32 length = 0;
  for (U32 at = index; at != kNoIndex; at = chains.pieces(at).successor) {
    const Piece& piece = chains.pieces(at);
    sum += piece.length * piece.length * piece.likelyCurvature();
    weights += piece.length * piece.length;
    length += piece.length;
  }
  const Piece& first = chains.pieces(index);
  U32 qPt = chains.qPtAt(first, sum / weights);
  const U32 other = chains.qPtAt(first, first.curvature + first.beamCurvature - first.likelyCurvature());
  if (length < kShortChain && other != qPt &&
      bestStretch(chains, index, other, false).gain > bestStretch(chains, index, qPt, false).gain)
    qPt = other;
  const Stretch stretch = bestStretch(chains, index, qPt, true);
  if (stretch.gain <= kTrackCost) return;
  Piece& holder = stretch.start.piece();
  holder.trackOffset = static_cast<U8>(stretch.start.offset());
  holder.trackLength = static_cast<U8>(stretch.length);
  holder.qPt = static_cast<U8>(qPt);
}

}  // namespace tpczip::detail::finder
