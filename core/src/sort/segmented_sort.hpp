#pragma once

#include "support/offsets.hpp"

namespace tpczip::detail {

/// Kokkos Kernels' sort of each segment by its keys, which are from 0 to below `keyLimit`. The values move with them.
/// The order of equal keys is not defined.
void sortSegments(const Launcher& launcher, const Segments& segments, I64* keys, I64 keyLimit, U32* values);

}  // namespace tpczip::detail
