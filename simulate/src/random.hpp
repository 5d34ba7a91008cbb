#pragma once

#include <cmath>
#include <cstdint>

namespace tpczip::detail::simulation {

/// SplitMix64, with distributions of its own: those of the standard library differ between its implementations.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent generator for each `key`. This one does not advance.
  [[nodiscard]] Random branch(std::uint64_t key) const { return Random(mix(mix(state_ + kIncrement) ^ key)); }

  std::uint64_t bits() { return mix(state_ += kIncrement); }
  /// From 0 to `count` - 1.
  std::uint32_t below(std::uint32_t count) { return static_cast<std::uint32_t>((bits() >> 32) * count >> 32); }
  /// From 0 to just under 1.
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  bool chance(double probability) { return uniform() < probability; }
  double sign() { return chance(0.5) ? 1 : -1; }

  /// Nearly normal, with mean 0 and variance 1: the sum of four uniform numbers.
  double normal() {
    const std::uint64_t word = bits();
    const std::uint64_t sum = (word & 0xFFFF) + (word >> 16 & 0xFFFF) + (word >> 32 & 0xFFFF) + (word >> 48);
    return (static_cast<double>(sum) - 2 * 0xFFFF) * (std::sqrt(3.0) / 0x10000);
  }

  /// Positive with median 1 and a long tail, like Landau's distribution: one in a hundred is above 9.
  double landau() {
    const double u = uniform();
    const double root = std::sqrt(u / (1.001 - u));
    return 0.7 + 0.3 * root * std::sqrt(root) + 0.2 * normal();
  }

 private:
  static constexpr std::uint64_t kIncrement = 0x9E3779B97F4A7C15;

  static std::uint64_t mix(std::uint64_t word) {
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
  }

  std::uint64_t state_;
};

}  // namespace tpczip::detail::simulation
