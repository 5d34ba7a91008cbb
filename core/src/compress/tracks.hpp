#pragma once

#include "compress/input.hpp"
#include "compress/scratch.hpp"

namespace tpczip::detail {

/// Runs the track model over the attached records, and fills the columns of the tracks and of their clusters. If it
/// loses a cluster, the columns are void, and the model's `keptLengths` say where each track must end.
model::StrayCounts encodeTracks(const Context& context, const Input& input, const CompressionScratch& scratch,
                                const CompressionScratch::Late& late, const DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail
