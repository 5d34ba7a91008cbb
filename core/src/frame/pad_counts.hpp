#pragma once

#include "execution/context.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail {

/// Fills `counts` with the number of pads in each of a sector's rows.
inline UnmanagedView<const I32> padCountsOnDevice(const Context& context, UnmanagedView<I32> counts) {
  context.copyToDevice(viewAs<U8>(counts), geometry::kPadCount.data());
  return counts;
}

}  // namespace tpczip::detail
