#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "tpczip/frame.hpp"

namespace tpczip::detail {

struct DecodedOrder {
  /// For each decoded cluster, its index in the original. Clusters that decode alike keep the original's order.
  std::vector<std::uint32_t> inputIndex;
  std::uint64_t digest = 0;  ///< Of those clusters, to hold against the header's.
};

/// Calls work(index) for each index below a count, in any order and on any threads.
using IndexLoop = std::function<void(std::size_t, const std::function<void(std::size_t)>&)>;

/// Where the clusters come from that `decompress` gives without filters, once `original` was compressed with
/// `settings`. It launches no kernel. Throws Error for what `compress` must refuse.
DecodedOrder decodedOrder(const HostFrame& original, const CompressionSettings& settings, const IndexLoop& loop);

}  // namespace tpczip::detail
