#pragma once

#include "finder/costs.hpp"

namespace tpczip::detail::finder {

/// Runs the track model outward along a chain, as the encoder will, and tells what each cluster saves.
class CodingTrial {
 public:
  static constexpr I32 kAnyGain = -4096;
  static constexpr I32 kFirstPadError = 44;
  static constexpr I32 kFirstTimeError = 67;
  static constexpr I32 kStepCost = 4;
  static constexpr I32 kGapCost = 56;
  static constexpr I32 kPerGapBit = 31;
  static constexpr I32 kTurnCost = 96;

  KOKKOS_FUNCTION CodingTrial(const helix::Model& model, const Point& first, U32 qPt)
      : state_(model.start(first.hit, qPt)), habits_(Habits::of(first, kFirstPadError, kFirstTimeError)) {}

  /// Takes the cluster in if it saves at least `leastGain`, and gives what it saves or would save.
  KOKKOS_FORCEINLINE_FUNCTION I32 offer(const helix::Model& model, const Point& point, I32 leastGain = kAnyGain) {
    helix::State state = state_;
    const helix::Row row = rowOf(model, point.row());
    const I32 gap = static_cast<I32>(point.row() - rowAt(state.place)) - 1;
    I32 cost = gap == 0 ? kStepCost : kGapCost + ((bitsOf(static_cast<U32>(gap)) * kPerGapBit) >> 4);
    if (point.sector() != sectorAt(state.place)) {
      helix::turn(state, point.sector());
      cost = cost / 2 + kTurnCost;
    }
    helix::moveBy(state, row.x() - state.x);
    const Residuals residuals = Residuals::of(point.hit, state, row);
    cost += costOf(residuals.pad, habits_.padError, gap, point.hit) +
            costOf(residuals.time, habits_.timeError, gap, point.hit);
    const I32 gain = unattachedPadCost(row) + point.rarity() + habits_.likenessOf(point) - cost;
    if (gain < leastGain) return gain;
    helix::correct(state, row, point.hit, false);
    state_ = state;
    habits_.takeIn(point, residuals);
    return gain;
  }

  [[nodiscard]] KOKKOS_FUNCTION const helix::State& state() const { return state_; }

 private:
  /// A coder's tables have long tails, so a stray residual costs little more than its digits.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 costOf(I32 residual, I32 error, I32 gap, Hit hit) const {
    constexpr I32 kTailCost = 83;
    return lesser(Spread::of(error, state_, gap).costOf(residual, hit),
                  kTailCost + bitsOf(static_cast<U32>(magnitude(residual)) + 64));
  }

  helix::State state_;
  Habits habits_;
};

}  // namespace tpczip::detail::finder
