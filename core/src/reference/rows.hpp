#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/frame.hpp"

// The code of this folder checks the kernels, so it shares no function for a cluster with them.
namespace tpczip::detail::reference {

/// The canonical order of a row's clusters.
bool comesBefore(const Cluster& a, const Cluster& b);

/// A cluster's term in the digest.
std::uint64_t hashOf(const Cluster& c);

/// Where each row starts, and the total at the end. Throws unless the counts add up to `total`.
std::vector<std::uint64_t> rowStarts(const char* column, const MirrorView<std::uint32_t>& counts, std::uint64_t total);

/// The cluster at `index`, which lies in row `sectorRow`.
Cluster clusterAt(const HostFrame& frame, std::uint64_t index, std::uint32_t sectorRow);

void putCluster(const Cluster& cluster, const HostFrame& frame, std::uint64_t index);

}  // namespace tpczip::detail::reference
