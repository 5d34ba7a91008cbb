#pragma once

#include "ans/fields.hpp"
#include "cluster/record.hpp"
#include "support/cpu.hpp"

// A stream's model is written once, for `kWidth` lanes side by side: all 32 of a block in a CPU's vectors, or one in a
// GPU's thread. It is also written once for both directions. It asks a coder for
//   coder.symbol<field>(contextOf, symbolOf)  and  coder.bits<field>(countOf, valueOf)
// with a function of the lane for each, and gets the lanes' symbols or bits back. A decoder never calls the second.
namespace tpczip::detail::ans {

template <U32 kWidth>
struct Lanes {
  U32 values[kWidth];

  KOKKOS_FORCEINLINE_FUNCTION U32 operator[](std::size_t lane) const { return values[lane]; }
  KOKKOS_FORCEINLINE_FUNCTION U32& operator[](std::size_t lane) { return values[lane]; }
};

template <U32 kWidth, class Body>
KOKKOS_FORCEINLINE_FUNCTION void eachLane(const Body& body) {
  TPCZIP_INDEPENDENT
  for (std::size_t lane = 0; lane < kWidth; ++lane) body(lane);
}

template <U32 kWidth, class ValueOf>
KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> lanesOf(const ValueOf& valueOf) {
  Lanes<kWidth> lanes;
  eachLane<kWidth>([&](std::size_t lane) { lanes[lane] = valueOf(lane); });
  return lanes;
}

/// The four words of one entry of each of a block's lanes.
struct StepWords {
  // The spare entries spread the steps over a GPU's memory banks and a CPU's cache sets.
  U32 words[4][kLanes + 2];
};

/// The entries of one step, from a coder's first lane on.
struct Entries {
  StepWords* step;
  std::size_t firstLane;

  KOKKOS_FORCEINLINE_FUNCTION Record operator[](std::size_t lane) const {
    const std::size_t at = firstLane + lane;
    return {step->words[0][at], step->words[1][at], step->words[2][at], step->words[3][at]};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 tag(std::size_t lane) const { return step->words[3][firstLane + lane]; }
  KOKKOS_FORCEINLINE_FUNCTION void setTag(std::size_t lane, U32 tag) const { step->words[3][firstLane + lane] = tag; }

  KOKKOS_FORCEINLINE_FUNCTION void set(std::size_t lane, const Record& record) const {
    const std::size_t at = firstLane + lane;
    step->words[0][at] = record.timeFlags;
    step->words[1][at] = record.padWidths;
    step->words[2][at] = record.charges;
    step->words[3][at] = record.tag;
  }
};

/// Where an entry lies in its stream. A segment is a track or a row.
struct EntryPlace {
  std::size_t index;
  U32 segment;
  U32 position;  ///< In the segment.
};

}  // namespace tpczip::detail::ans
