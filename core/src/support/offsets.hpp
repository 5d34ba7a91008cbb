#pragma once

#include <optional>
#include <string>

#include "support/launcher.hpp"

namespace tpczip::detail {

/// Consecutive segments of an array, such as rows or tracks.
struct Segments {
  const U32* starts = nullptr;  ///< `count` + 1 entries; they mean nothing if `total` is 2^32 or more.
  U32 count = 0;
  U64 total = 0;

  [[nodiscard]] KOKKOS_FUNCTION U32 length(U32 segment) const { return starts[segment + 1] - starts[segment]; }
  [[nodiscard]] KOKKOS_FUNCTION U32 holding(U32 index) const { return segmentOf(starts, count, index); }
};

/// Lays segments of the given lengths end to end, in the scratch memory called `name`. Waits for the total.
Segments segmentsOf(const Launcher& launcher, const std::string& name, const U32* lengths, U32 count);
Segments segmentsOf(const Launcher& launcher, const std::string& name, const U16* lengths, U32 count);

/// Waits for it.
U32 longestSegment(const Launcher& launcher, const Segments& segments);

/// The index of the first value that is `limit` or more. Waits for it.
template <class T>
std::optional<U32> firstAtLeast(const Launcher& launcher, const T* values, U64 count, U32 limit);

}  // namespace tpczip::detail
