#pragma once

#include "compress/reject.hpp"

namespace tpczip::detail {

struct TrackOrder {
  UnmanagedView<const U32> tracks;  ///< Indices into the input. The first `count` are set.
  Scalar count;
};

/// The tracks that will get a cluster, by the sector and time of their first, then by index. Tracks that follow each
/// other then touch the same cache lines, and their headers are cheap to code.
TrackOrder orderTracks(const Context& context, const Input& input, const Statuses& statuses,
                       const CompressionScratch& scratch);

}  // namespace tpczip::detail
