#pragma once

#include "finder/costs.hpp"

namespace tpczip::detail::finder {

/// Runs the track model outward along a chain, as the encoder will, and finds how much of it saves most.
struct CodingTrial {
  static constexpr I32 kFirstPadError = 44;
  static constexpr I32 kFirstTimeError = 67;
  static constexpr I32 kTurnCost = 50;

  helix::State state;
  Habits habits;
  I32 gain;
  I32 bestGain;
  I32 bestLength;

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    helix::Model::zip(visit, a.state, b.state);
    Habits::zip(visit, a.habits, b.habits);
    visit(a.gain, b.gain), visit(a.bestGain, b.bestGain), visit(a.bestLength, b.bestLength);
  }
  static constexpr U32 kWords = 18;

  KOKKOS_FUNCTION static CodingTrial from(const helix::Model& model, const Point& first, U32 qPt) {
    return {model.start(first.hit, qPt), Habits::of(first, kFirstPadError, kFirstTimeError), 0, 0, 1};
  }

  KOKKOS_FUNCTION void enter(U32 sector) {
    if (sector == sectorAt(state.place)) return;
    helix::turn(state, sector);
    gain -= kTurnCost;
  }

  KOKKOS_FORCEINLINE_FUNCTION void takeIn(helix::Row row, const Point& point) {
    constexpr I32 kStepCost = 4;
    constexpr I32 kGapCost = 56;
    constexpr I32 kPerGapBit = 31;
    const I32 gap = static_cast<I32>(point.row() - rowAt(state.place)) - 1;
    const I32 stepCost = kStepCost + lesser(gap, 1) * kGapCost + ((bitsOf(gap + I32{gap == 0}) * kPerGapBit) >> 4);
    helix::moveBy(state, row.x() - state.x);
    const Residuals residuals = Residuals::of(point.hit, state, row);
    gain += unattachedPadCost(row) + point.rarity() + habits.likenessOf(point) - stepCost -
            costOf(residuals.pad, habits.padError, gap, point.hit) -
            costOf(residuals.time, habits.timeError, gap, point.hit);
    helix::correct(state, row, point.hit, false);
    habits.takeIn(point, residuals);
    bestLength = gain > bestGain ? habits.length : bestLength;
    bestGain = greater(gain, bestGain);
  }

  /// A coder's tables have long tails, so a stray residual costs little more than its digits.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 costOf(I32 residual, I32 error, I32 gap, Hit hit) const {
    constexpr I32 kTailCost = 83;
    return lesser(Spread::of(error, state, gap).costOf(residual, hit),
                  kTailCost + bitsOf(lesser(magnitude(residual) + 64, 65535)));
  }
};

}  // namespace tpczip::detail::finder
