#include "tpczip/internal/decoded_order.hpp"

#include <numeric>

#include "reference/expected_clusters.hpp"
#include "reference/rows.hpp"

namespace tpczip::detail {

DecodedOrder decodedOrder(const HostFrame& original, const CompressionSettings& settings, const IndexLoop& loop) {
  const ExpectedClusters expected(original, settings);
  std::vector<std::size_t> starts{0};
  for (std::uint32_t row = 0; row < kSectorRows; ++row) starts.push_back(starts.back() + expected.countInRow(row));
  DecodedOrder order{std::vector<std::uint32_t>(starts.back())};
  std::vector<std::uint64_t> digests(kSectorRows);
  loop(kSectorRows, [&](std::size_t row) {
    std::size_t at = starts[row];
    for (const auto& [cluster, index] : expected.row(static_cast<std::uint32_t>(row))) {
      order.inputIndex[at++] = index;
      digests[row] += reference::hashOf(cluster);
    }
  });
  order.digest = std::accumulate(digests.begin(), digests.end(), std::uint64_t{0});
  return order;
}

}  // namespace tpczip::detail
