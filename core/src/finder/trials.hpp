#pragma once

#include "finder/coding_trial.hpp"
#include "finder/pieces.hpp"

namespace tpczip::detail::finder {

/// Leads one trial through a chain of pieces. Each piece has two numbers, for two guesses of the curvature.
class TrialRun {
 public:
  static constexpr U32 kPerPiece = 2;

  /// False if there is nothing to try under this number.
  KOKKOS_FUNCTION bool begin(const Chains& chains, U32 number) {
    constexpr U32 kShortChain = 40;
    first_ = number / kPerPiece;
    const Piece& first = chains.pieces(first_);
    if (first.bid != 0) return false;
    I32 sum = 0;
    I32 weights = 0;
    U32 length = 0;
    for (U32 at = first_; at != kNoIndex; at = chains.pieces(at).successor) {
      const Piece& piece = chains.pieces(at);
      sum += piece.length * piece.length * piece.likelyCurvature();
      weights += piece.length * piece.length;
      length += piece.length;
    }
    qPt_ = chains.qPtAt(first, sum / weights);
    enter(chains, first_);
    if (number % kPerPiece == 0) return true;
    const U32 likely = qPt_;
    qPt_ = chains.qPtAt(first, first.curvature + first.beamCurvature - first.likelyCurvature());
    return length < kShortChain && qPt_ != likely;
  }

  [[nodiscard]] KOKKOS_FUNCTION CodingTrial start(const Chains& chains) {
    return CodingTrial::from(chains.model, next(chains), qPt_);
  }

  /// The points that the piece at hand has left.
  [[nodiscard]] KOKKOS_FUNCTION U32 left() const { return end_ - at_; }
  KOKKOS_FORCEINLINE_FUNCTION const Point& next(const Chains& chains) { return chains.points(at_++); }

  /// At a piece's end. If it is the last, gives false and hands in the result.
  KOKKOS_FUNCTION bool goOn(const Chains& chains, CodingTrial& trial) {
    if (successor_ == kNoIndex) {
      const Verdict verdict = Verdict::of(trial.bestGain, static_cast<U32>(trial.bestLength), qPt_);
      Kokkos::atomic_max(&chains.pieces(first_).verdict.word, verdict.word);
      return false;
    }
    trial.enter(sectorAt(chains.pieces(successor_).head.place()));
    enter(chains, successor_);
    return true;
  }

 private:
  KOKKOS_FUNCTION void enter(const Chains& chains, U32 index) {
    const Piece& piece = chains.pieces(index);
    at_ = piece.first;
    end_ = at_ + piece.length;
    successor_ = piece.successor;
  }

  U32 first_ = 0;
  U32 qPt_ = 0;
  U32 at_ = 0;
  U32 end_ = 0;
  U32 successor_ = kNoIndex;
};

}  // namespace tpczip::detail::finder
