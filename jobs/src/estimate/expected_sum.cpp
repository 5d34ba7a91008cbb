#include "estimate/expected_sum.hpp"

#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace tpczip::jobs {
namespace {

/// A quantity for each unit of weight: at the observed portions, and over all that were left to chance.
struct Density {
  std::vector<double> observed;
  double overAll = 0;

  [[nodiscard]] double dot(const Density& other) const {
    return std::inner_product(observed.begin(), observed.end(), other.observed.begin(), 0.0);
  }

  /// Takes out the multiple of `other` that fits the observed values best.
  void subtractFitOf(const Density& other) {
    const double factor = dot(other) / other.dot(other);
    for (std::size_t index = 0; index < observed.size(); ++index) observed[index] -= factor * other.observed[index];
    overAll -= factor * other.overAll;
  }
};

/// Student's, for 95% on two sides. Beyond the table it is right to 1%.
double studentQuantile(std::size_t freedom) {
  constexpr std::array kFirst{12.71, 4.30, 3.18, 2.78};
  return freedom <= kFirst.size() ? kFirst.at(freedom - 1) : kNormalQuantile + 2.4 / (static_cast<double>(freedom) - 1);
}

/// Fits `values` to the known quantities by least squares, and gives the fit's density over all portions. Nothing if
/// the sample cannot tell those quantities apart.
std::optional<ExpectedSum> fittedDensity(Density values, std::vector<Density> known,
                                         const std::vector<double>& chances) {
  constexpr double kLeastOwnPart = 1e-12;
  if (chances.size() <= known.size()) return std::nullopt;
  double leverage = 0;
  for (std::size_t index = 0; index < known.size(); ++index) {
    Density& next = known[index];
    const double whole = next.dot(next);
    for (std::size_t earlier = 0; earlier < index; ++earlier) next.subtractFitOf(known[earlier]);
    if (next.dot(next) <= kLeastOwnPart * whole) return std::nullopt;
    values.subtractFitOf(next);
    leverage += next.overAll * next.overAll / next.dot(next);
  }
  double squares = 0;
  for (std::size_t index = 0; index < chances.size(); ++index)
    squares += (1 - chances[index]) * values.observed[index] * values.observed[index];
  const std::size_t freedom = chances.size() - known.size();
  return ExpectedSum{-values.overAll,
                     studentQuantile(freedom) * std::sqrt(leverage * squares / static_cast<double>(freedom))};
}

}  // namespace

// Each portion that was taken by chance stands for the same weight, so the mean of their densities is an estimate. A
// fit to the predictor or to the number of portions, whose totals are known, is taken where it narrows the interval.
std::optional<ExpectedSum> expectedSum(const std::vector<Observation>& sample, const Totals& leftToChance) {
  double certain = 0;
  for (const auto& [portion, value] : sample) certain += portion.chance == 1 ? value : 0;
  if (leftToChance.count == 0) return ExpectedSum{certain, 0};
  Density values;
  Density weights{{}, 1};
  Density predictors{{}, leftToChance.predictor / leftToChance.weight};
  Density counts{{}, leftToChance.count / leftToChance.weight};
  std::vector<double> chances;
  for (const auto& [portion, value] : sample) {
    if (portion.chance == 1) continue;
    values.observed.push_back(value / portion.weight);
    weights.observed.push_back(1);
    predictors.observed.push_back(portion.predictor / portion.weight);
    counts.observed.push_back(1 / portion.weight);
    chances.push_back(portion.chance);
  }
  if (chances.empty()) return std::nullopt;
  const double only = values.observed.front();
  ExpectedSum best = fittedDensity(values, {weights}, chances).value_or(ExpectedSum{only, std::abs(only)});
  for (const std::vector<Density>& known :
       {std::vector{weights, predictors}, std::vector{weights, counts}, std::vector{weights, predictors, counts}}) {
    const std::optional<ExpectedSum> fitted = fittedDensity(values, known, chances);
    if (fitted && fitted->margin < best.margin) best = *fitted;
  }
  return ExpectedSum{certain + best.value * leftToChance.weight, best.margin * leftToChance.weight};
}

}  // namespace tpczip::jobs
