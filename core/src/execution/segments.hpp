#pragma once

#include "execution/context.hpp"

namespace tpczip::detail {

/// Consecutive segments of an array, such as rows or tracks.
struct Segments {
  UnmanagedView<const U32> starts;  ///< At least `count` + 1 entries; they mean nothing if `total` is 2^32 or more.
  U32 count = 0;
  U64 total = 0;  ///< Where the host knows it.

  [[nodiscard]] KOKKOS_FUNCTION U32 length(U32 segment) const { return starts(segment + 1) - starts(segment); }

  /// The segment that holds `index`. Empty segments hold nothing.
  [[nodiscard]] KOKKOS_FUNCTION U32 holding(U32 index) const {
    U32 first = 0;
    for (U32 left = count; left > 1; left -= left / 2) first += starts(first + left / 2) <= index ? left / 2 : 0;
    return first;
  }
};

/// Lays segments of the given lengths end to end: fills `starts`, which has an entry more, and gives the total.
Scalar scanLengths(const Context& context, UnmanagedView<const U32> lengths, UnmanagedView<U32> starts);
Scalar scanLengths(const Context& context, UnmanagedView<const U16> lengths, UnmanagedView<U32> starts);

/// The same, but waits for the total.
Segments segmentsOf(const Context& context, UnmanagedView<const U32> lengths, UnmanagedView<U32> starts);

Scalar largestOf(const Context& context, UnmanagedView<const U32> values);

/// The first value that is `limit` or more, as `firstWhere` gives it.
template <class T>
Scalar firstAtLeast(const Context& context, UnmanagedView<const T> values, U32 limit);

}  // namespace tpczip::detail
