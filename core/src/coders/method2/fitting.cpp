#include "coders/method2/fitting.hpp"

#include <array>
#include <vector>

#include "execution/crews.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

constexpr U32 kSide = kMostRowsOfPrediction;
constexpr U32 kPiece = 1024;

/// The standard deviations of a prediction that its levels span. Charges have a long tail.
constexpr I64 spanOf(Prediction prediction) {
  if (prediction == Prediction::peak) return 11;
  return prediction == Prediction::gapOdds || prediction == Prediction::singleOdds || prediction == Prediction::padError
             ? 5
             : 4;
}

/// For each prediction, the sums of the products of each two of its rows. A task is a piece of one row.
struct SumProducts {
  UnmanagedView<const I16> observations;
  U32 pieces;
  UnmanagedView<I64> sums;

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 task, NothingShared& /*shared*/) const {
    const U32 prediction = task / kSide / pieces;
    const U32 row = task % kSide;
    if (row >= PredictionWeights::of(prediction).features + 2) return;
    const I16* const first =
        &observations(Observations::firstRowOf(prediction) * Observations::kStride + task / kSide % pieces * kPiece);
    const I16* const own = first + row * Observations::kStride;
    for (U32 other = 0; other <= row; ++other) {
      const I16* const values = first + other * Observations::kStride;
      I32 part = 0;
      crew.each(kPiece, [&](std::size_t at) { part += own[at] * values[at]; });
      const I64 sum = crew.sum(part);
      if (crew.isLeader()) Kokkos::atomic_add(&sums((prediction * kSide + row) * kSide + other), sum);
    }
  }
};

I64 squareRoot(I64 value) {
  I64 root = 0;
  for (I64 bit = I64{1} << 30; bit != 0; bit /= 2) root += (root + bit) * (root + bit) <= value ? bit : 0;
  return root;
}

/// One prediction's least squares. Index 0 is the constant's, and the last is the target's.
class Fit {
 public:
  Fit(const I64* sums, U32 features) : target_(features + 1) {
    // The constant's row holds -1 where an entry counts.
    const I64 count = greater<I64>(sums[0], 1);
    for (U32 row = 1; row <= target_; ++row) {
      means_[row] = -sums[row * kSide] * 16 / count;
      for (U32 other = 1; other <= row; ++other) {
        const I64 centred = sums[row * kSide + other] - sums[row * kSide] * sums[other * kSide] / count;
        covariances_[row][other] = covariances_[other][row] = centred * kUnit / count;
      }
      // This keeps the weights small where features repeat each other or hardly vary, and where there are few entries.
      covariances_[row][row] += covariances_[row][row] / 4096 + covariances_[row][row] * 4 / count + kUnit / 8;
    }
    solve();
  }

  /// Writes the constant and the weights. With levels, these span most of the predictions.
  void store(U32 levels, I64 span, I16* weights) const {
    constexpr I64 kValueGain = 1 << (Observations::kDroppedBits - kValueShift);
    // What a prediction gains for a unit of an observed target, in 256ths.
    const I64 spread = greater<I64>(squareRoot(explained_), 16);
    const I64 gain = levels == 0 ? 256 * kValueGain : I64{levels << kLevelBits} * 256 * 16 / (span * spread);
    I64 constant = levels == 0 ? means_[target_] * kValueGain : I64{levels << kLevelBits} * 16 / 2;
    for (U32 feature = 1; feature < target_; ++feature) {
      const I64 weight =
          clamped<I64>((slopes_[feature] * gain) >> (kSlopeBits + 8 + Observations::kDroppedBits - 16), -32767, 32767);
      weights[feature] = static_cast<I16>(weight);
      // A product is rounded down, by a half on average.
      constant += 8 - ((weight * means_[feature]) >> (16 - Observations::kDroppedBits));
    }
    weights[0] = static_cast<I16>(clamped<I64>(constant / 16, -32767, 32767));
  }

 private:
  static constexpr I64 kUnit = 256;
  static constexpr int kSlopeBits = 14;

  /// By Gauss' elimination. The bounds only act where rounding has made a mess, and then keep products within 64 bits.
  void solve() {
    auto rows = covariances_;
    for (U32 pivot = 1; pivot < target_; ++pivot) {
      rows[pivot][pivot] = greater<I64>(rows[pivot][pivot], 1);
      for (U32 row = pivot + 1; row < target_; ++row) {
        for (U32 column = pivot + 1; column <= target_; ++column) {
          const I64 reduced = rows[row][column] - rows[row][pivot] * rows[pivot][column] / rows[pivot][pivot];
          rows[row][column] = clamped<I64>(reduced, -(1 << 30), 1 << 30);
        }
      }
    }
    for (U32 row = target_ - 1; row > 0; --row) {
      I64 rest = rows[row][target_] * (1 << kSlopeBits);
      for (U32 column = row + 1; column < target_; ++column) rest -= rows[row][column] * slopes_[column];
      slopes_[row] = clamped<I64>(rest / rows[row][row], -(16 << kSlopeBits), 16 << kSlopeBits);
      explained_ += (slopes_[row] * covariances_[row][target_]) >> kSlopeBits;
    }
  }

  U32 target_;
  std::array<I64, kSide> means_{};                           ///< In sixteenths.
  std::array<std::array<I64, kSide>, kSide> covariances_{};  ///< In 256ths.
  std::array<I64, kSide> slopes_{};
  I64 explained_ = 0;  ///< The variance of the prediction.
};

}  // namespace

Weights fitWeights(const Context& context, UnmanagedView<const U16> observations, U32 columns,
                   UnmanagedView<I64> sums) {
  context.fill(sums, 0);
  const U32 pieces = columns / kPiece;
  forEachCrew(context, "tpczip::ans::sumProducts", kPredictions * pieces * kSide, 64,
              SumProducts{viewAs<const I16>(observations), pieces, sums});
  std::vector<I64> onHost(kProductSums);
  context.copyToHost(onHost.data(), viewAs<const U8>(sums));
  Weights weights{};
  for (U32 prediction = 0; prediction < kPredictions; ++prediction) {
    const PredictionWeights place = PredictionWeights::of(prediction);
    Fit(&onHost[prediction * kSide * kSide], place.features)
        .store(place.levels, spanOf(static_cast<Prediction>(prediction)), &weights[place.first]);
  }
  return weights;
}

}  // namespace tpczip::detail::ans::method2
