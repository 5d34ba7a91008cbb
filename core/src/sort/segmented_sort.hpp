#pragma once

#include "execution/segments.hpp"

namespace tpczip::detail {

/// Kokkos Kernels' sort of each segment by its keys, which are from 0 to below `keyLimit`. The values move with them.
/// The order of equal keys is not defined.
void sortSegments(const Context& context, const Segments& segments, UnmanagedView<I64> keys, I64 keyLimit,
                  UnmanagedView<U32> values);

}  // namespace tpczip::detail
