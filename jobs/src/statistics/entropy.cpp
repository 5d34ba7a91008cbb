#include "statistics/entropy.hpp"

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace tpczip::jobs {

double entropyBits(std::span<const std::uint32_t> values) {
  // A table of all 2^32 values is too large, so they are grouped by their high half and counted by their low one.
  constexpr std::size_t kHalf = std::size_t{1} << 16;
  std::vector<std::uint32_t> ends(kHalf);
  for (const std::uint32_t value : values) ++ends[value >> 16];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<std::uint16_t> lows(values.size());
  for (const std::uint32_t value : values) lows[ends[value >> 16]++] = static_cast<std::uint16_t>(value);

  std::vector<std::uint32_t> counts(kHalf);
  double bits = 0;
  std::uint32_t start = 0;
  for (const std::uint32_t end : ends) {
    const auto group = std::span(lows).subspan(start, end - start);
    for (const std::uint16_t low : group) ++counts[low];
    for (const std::uint16_t low : group) {
      const double count = std::exchange(counts[low], 0);
      if (count != 0) bits += count * std::log2(static_cast<double>(values.size()) / count);
    }
    start = end;
  }
  return bits;
}

}  // namespace tpczip::jobs
