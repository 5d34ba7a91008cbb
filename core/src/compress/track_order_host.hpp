#pragma once

#include "execution/loops.hpp"
#include "execution/segments.hpp"
#include "sort/order.hpp"

namespace tpczip::detail {

inline void sortOriginsOnHost(const Context& context, const Segments& buckets, UnmanagedView<I64> keys) {
  forEach(
      context, "tpczip::orderTracks::sort", buckets.count, KOKKOS_LAMBDA(U32 bucket) {
        if (buckets.length(bucket) > 1) sortAlone(&keys(buckets.starts(bucket)), buckets.length(bucket), Ascending{});
      });
}

}  // namespace tpczip::detail
