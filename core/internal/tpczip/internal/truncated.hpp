#pragma once

#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// A cluster as `compress` stores it under these settings.
Cluster truncated(Cluster cluster, const CompressionSettings& settings);

}  // namespace tpczip::detail
