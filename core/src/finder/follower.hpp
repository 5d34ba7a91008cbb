#pragma once

#include "finder/costs.hpp"

namespace tpczip::detail::finder {

/// A chain that grows inward, where clusters lie ever closer. It runs the track model, and learns the curvature too.
struct Follower {
  static constexpr I32 kSeedPadError = 77;
  static constexpr I32 kSeedTimeError = 77;
  static constexpr I32 kLeastGain = 1232;  ///< Of the model's corrections, and so is the next.
  static constexpr I32 kGainPerCurvature = 10;
  static constexpr I32 kCurvatureRate = 19;
  static constexpr I32 kLearnsFrom = 7;
  static constexpr I32 kMissCost = 41;
  static constexpr I32 kSeedCredit = 24;
  static constexpr I32 kMostCredit = 280;
  static constexpr I32 kLeastScore = 120;

  helix::State state;
  Habits habits;
  U32 last;   ///< Its innermost cluster.
  U32 best;   ///< The cluster after which its score was highest.
  I32 score;  ///< What its clusters save, less a toll for each row without one.
  I32 bestScore;
  I32 bestLength;

  /// All followers have the same `x`, and `leastGain` follows from the curvature.
  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    visit(a.state.y, b.state.y), visit(a.state.slope, b.state.slope), visit(a.state.curvature, b.state.curvature);
    visit(a.state.time, b.state.time), visit(a.state.drift, b.state.drift), visit(a.state.gain, b.state.gain);
    visit(a.state.place, b.state.place);
    Habits::zip(visit, a.habits, b.habits);
    visit(a.last, b.last), visit(a.best, b.best);
    visit(a.score, b.score), visit(a.bestScore, b.bestScore), visit(a.bestLength, b.bestLength);
  }
  static constexpr U32 kWords = 18;

  /// Heads for the beam line. Not the model's own start, whose division has no vector instruction.
  KOKKOS_FORCEINLINE_FUNCTION static Follower from(helix::Row row, const NumberedPoint& seed) {
    constexpr I32 kSeedDrift = 1500;
    const I32 y = row.yOf(seed.hit.pad());
    const I32 slope = (y * ((1 << 24) / row.x())) >> 15;
    return {{0, y, slope, 0, seed.hit.time() << 8, -kSeedDrift, helix::kFullGain, 0, seed.hit.place()},
            Habits::of(seed, kSeedPadError, kSeedTimeError),
            seed.index,
            seed.index,
            0,
            0,
            1};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Follower having(helix::Row row, const NumberedPoint& point,
                                                            I32 gain) const {
    Follower next = *this;
    next.habits.takeIn(point, Residuals::of(point.hit, state, row));
    next.state.leastGain = lesser(kLeastGain + ((magnitude(state.curvature) * kGainPerCurvature) >> 8), 2400);
    helix::correct(next.state, row, point.hit, true);
    next.learnCurvature(row, next.state.slope - state.slope);
    next.last = point.index;
    next.score += gain;
    next.best = next.score > bestScore ? point.index : best;
    next.bestLength = next.score > bestScore ? next.habits.length : bestLength;
    next.bestScore = greater(next.score, bestScore);
    return next;
  }

  /// A slope that needs correcting in one direction tells of a wrong curvature.
  KOKKOS_FORCEINLINE_FUNCTION void learnCurvature(helix::Row row, I32 slopeChange) {
    const I32 perCm = (helix::limit(slopeChange, 8191) * row.rowsPerCm()) >> 8;
    const I32 steepness = lesser(magnitude(state.slope) >> 11, 12);
    const I32 rate = (lesser(state.gain, 2048) * kCurvatureRate * (16 - steepness)) >> 12;
    state.curvature = helix::limit(state.curvature - ((perCm * (habits.length > kLearnsFrom ? rate : 0)) >> 4), 32767);
  }

  /// The model relies on a correction to bring its state back into range, and a follower may get none.
  KOKKOS_FORCEINLINE_FUNCTION void moveBy(I32 dx) {
    helix::moveBy(state, dx);
    state.slope = helix::limit(state.slope, helix::kMostSlope);
    state.drift = helix::limit(state.drift, helix::kMostDrift);
  }

  /// Whether it has left its sector, or used up its credit.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool isLost(helix::Row row) const {
    constexpr I32 kBeyondEdge = 19;
    const I32 inside =
        row.centrePad() + kBeyondEdge - magnitude(static_cast<I32>(row.padOf(state.y)) - row.centrePad());
    return lesser(inside, score + lesser(bestScore + kSeedCredit, kMostCredit) - bestScore) < 0;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool hasChain() const { return bestScore >= kLeastScore; }
};

}  // namespace tpczip::detail::finder
