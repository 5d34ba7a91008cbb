#pragma once

#include "compress/fates.hpp"

namespace tpczip::detail {

struct TrackOrder {
  const U32* tracks = nullptr;  ///< Indices into the input.
  U32 count = 0;
};

/// The tracks that will get a cluster, by the sector and time of their first, then by index. Tracks that follow each
/// other then touch the same cache lines, and their headers are cheap to code.
TrackOrder orderTracks(const Launcher& launcher, const Input& input, const Fates& fates);

}  // namespace tpczip::detail
