#pragma once

#include "cluster/record.hpp"
#include "execution/vectors.hpp"
#include "vectors/lanes.hpp"
#include "vectors/plain.hpp"

namespace tpczip::detail {

/// Records with each of their four words in an array of its own, as vector instructions want them. It lives in
/// the leaf loops of the `host` kernels, often on the stack, and reads past a run's end: hence the pointer.
struct RecordsSoA : Lanes<Record, U32*> {
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION RecordsSoA from(std::ptrdiff_t at) const { return {{words + at, stride}}; }

  // These round `count` up to whole vectors of W.
  template <class W>
  KOKKOS_FUNCTION void fill(const Record* records, std::size_t count) const {
    const RecordsSoA to = *this;
    for (std::size_t first = 0; first < count; first += W::kLanes)
      W::splitRun(&records[first].timeFlags, to.words + first, to.stride);
  }
  template <class W, class RecordAt>
  KOKKOS_FUNCTION void gather(const RecordAt& recordAt, std::size_t count) const {
    const RecordsSoA to = *this;
    for (std::size_t first = 0; first < count; first += W::kLanes)
      W::split([&](std::size_t at) { return &recordAt(first + at)->timeFlags; }, to.words + first, to.stride);
  }
  template <class W>
  KOKKOS_FUNCTION void copyTo(Record* records, std::size_t count) const {
    const RecordsSoA from = *this;
    for (std::size_t first = 0; first < count; first += W::kLanes)
      W::joinRun(from.words + first, from.stride, &records[first].timeFlags);
  }
};

}  // namespace tpczip::detail
