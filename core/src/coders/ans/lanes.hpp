#pragma once

#include "cluster/records_soa.hpp"
#include "coders/ans/fields.hpp"

// A stream's model is written once, for `kWidth` lanes side by side: all 32 of a block in a CPU's vectors, or one in a
// GPU's thread. It is also written once for both directions. It asks a coder for
//   coder.symbol<field>(contextOf, symbolOf)  and  coder.bits<field>(countOf, valueOf)
// with a function of the lane for each, and gets the lanes' symbols or bits back. A decoder never calls the second.
namespace tpczip::detail::ans {

template <U32 kWidth>
struct alignas(kWidth == 1 ? 4 : 64) Lanes {
  U32 values[kWidth];

  KOKKOS_FORCEINLINE_FUNCTION U32 operator[](std::size_t lane) const { return values[lane]; }
  KOKKOS_FORCEINLINE_FUNCTION U32& operator[](std::size_t lane) { return values[lane]; }
};

template <U32 kWidth, class Body>
KOKKOS_FORCEINLINE_FUNCTION void eachLane(const Body& body) {
  // Unrolled, the four vectors of a model's step would not fit the registers.
  TPCZIP_INDEPENDENT
  TPCZIP_UNROLL(1)
  for (std::size_t lane = 0; lane < kWidth; ++lane) body(lane);
}

template <U32 kWidth, class ValueOf>
KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> lanesOf(const ValueOf& valueOf) {
  Lanes<kWidth> lanes;
  eachLane<kWidth>([&](std::size_t lane) { lanes[lane] = valueOf(lane); });
  return lanes;
}

template <U32 kWidth>
KOKKOS_FORCEINLINE_FUNCTION U32 bitsOfAny(const Lanes<kWidth>& lanes) {
  U32 bits = 0;
  for (std::size_t lane = 0; lane < kWidth; ++lane) bits |= lanes[lane];
  return bits;
}

template <U32 kWidth>
KOKKOS_FORCEINLINE_FUNCTION U32 sumOfLanes(const Lanes<kWidth>& lanes) {
  U32 sum = 0;
  for (std::size_t lane = 0; lane < kWidth; ++lane) sum += lanes[lane];
  return sum;
}

/// The entries of one step, from a coder's first lane on.
using Entries = RecordsSoA;

/// Where an entry lies in its stream. A segment is a track or a row.
struct EntryPlace {
  std::size_t index;
  U32 segment;
  U32 position;  ///< In the segment.
  bool isFirst;  ///< Of the segment. It is a constant in each loop.
};

}  // namespace tpczip::detail::ans
