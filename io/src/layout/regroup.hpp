#pragma once

#include <vector>

#include "chunks/stored_column.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// The most that `regroup` allocates for each cluster.
inline constexpr std::uint64_t kRegroupBytesPerCluster = 8;

/// Groups the clusters of `frame`, which lie as in the file, by the file's columns `sector` and `row`. Each row keeps
/// its order, and the hits follow their clusters. Sets `nClusters`, and throws if `statedCounts` is not empty and
/// differs from it. Gives the new index of each of the file's clusters, or null if none has moved.
Buffer<std::uint32_t> regroup(HostFrame& frame, const StoredColumn& sector, const StoredColumn& row,
                              const std::vector<std::uint32_t>& statedCounts, IoContext& context);

}  // namespace tpczip::detail
