#pragma once

#include "coders/method2/fields.hpp"
#include "execution/context.hpp"

// The encoder's choice of weights. It is in integers, so that every build makes the same.
namespace tpczip::detail::ans::method2 {

/// A table of what the models met, with a column for each entry of a sample. A prediction has a row for each of its
/// weights, of which the constant's says whether the entry counts, and then one for its target.
struct Observations {
  static constexpr U32 kSteps = 512;
  static constexpr U32 kColumns = kSteps * kLanes;
  static constexpr U32 kRows = kWeights + kPredictions;
  /// The spare columns spread the rows over the cache sets.
  static constexpr U32 kStride = kColumns + kLanes;
  /// Values lose these bits, so that many of their products fit 32 bits.
  static constexpr int kDroppedBits = 5;

  KOKKOS_FUNCTION static constexpr U32 firstRowOf(U32 prediction) {
    return PredictionWeights::of(prediction).first + prediction;
  }
};

inline constexpr U32 kMostRowsOfPrediction = 9;
inline constexpr U32 kProductSums = kPredictions * kMostRowsOfPrediction * kMostRowsOfPrediction;

/// Fits the weights by least squares. Only the first `columns` have been filled, a multiple of 1024.
Weights fitWeights(const Context& context, UnmanagedView<const U16> observations, U32 columns, UnmanagedView<I64> sums);

}  // namespace tpczip::detail::ans::method2
