#include "tpczip/internal/track_charges.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference/expected_clusters.hpp"
#include "tpczip/internal/truncated.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kFewestDedxHits = 10;
constexpr std::size_t kDedxPercent = 60;

double sumOfLowestCharges(const std::vector<std::uint16_t>& sorted) {
  const auto kept = static_cast<std::ptrdiff_t>(sorted.size() * kDedxPercent / 100);
  return static_cast<double>(std::accumulate(sorted.begin(), sorted.begin() + kept, std::uint64_t{0}));
}

std::vector<std::uint16_t> truncationOfEachCharge(const CompressionSettings& settings) {
  std::vector<std::uint16_t> table(std::size_t{1} << 16);
  for (std::size_t charge = 0; charge < table.size(); ++charge) {
    Cluster cluster{};
    cluster.qTot = static_cast<std::uint16_t>(charge);
    table[charge] = truncated(cluster, settings).qTot;
  }
  return table;
}

}  // namespace

TrackCharges::TrackCharges(const HostFrame& original, const CompressionSettings& settings) {
  const ExpectedClusters expected(original, settings);
  std::size_t hit = 0;
  for (std::size_t track = 0; track < original.nHits.size(); ++track) {
    std::vector<std::uint16_t> charges;
    for (const std::size_t end = hit + original.nHits(track); hit < end; ++hit) {
      const std::uint32_t cluster = original.hitCluster(hit);
      const bool isFitted = original.ok(track) != 0 && (original.hitState(hit) & reference::kFitRejectedBits) == 0;
      if (isFitted && !expected.isRejected(cluster)) charges.push_back(original.qTot(cluster));
    }
    if (charges.size() < kFewestDedxHits) continue;
    std::ranges::sort(charges);
    sortedCharges_.push_back(std::move(charges));
  }
}

DedxChange TrackCharges::changeUnder(const CompressionSettings& settings) const {
  if (sortedCharges_.empty()) return {};
  const std::vector<std::uint16_t> table = truncationOfEachCharge(settings);
  std::vector<std::uint16_t> stored;
  double sum = 0;
  double squares = 0;
  for (const std::vector<std::uint16_t>& charges : sortedCharges_) {
    stored.resize(charges.size());
    std::ranges::transform(charges, stored.begin(), [&](std::uint16_t charge) { return table[charge]; });
    if (!std::ranges::is_sorted(stored)) std::ranges::sort(stored);  // Only the cap can change their order.
    const double before = sumOfLowestCharges(charges);
    const double change = before == 0 ? 0 : sumOfLowestCharges(stored) / before - 1;
    sum += change;
    squares += change * change;
  }
  const auto tracks = static_cast<double>(sortedCharges_.size());
  const double bias = sum / tracks;
  return {sortedCharges_.size(), bias, std::sqrt(std::max(0.0, squares / tracks - bias * bias))};
}

}  // namespace tpczip::detail
