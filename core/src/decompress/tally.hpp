#pragma once

#include "cluster/record.hpp"
#include "tpczip/header.hpp"

// A tally has the witnesses among some clusters in its lower half, and those that are off centre in its upper half.
namespace tpczip::detail {

inline constexpr U32 kWithinBin = 63;

/// Of fewer than 2^32 clusters. Its narrow numbers let a loop run in vector lanes.
struct WitnessTally {
  U32 witnesses = 0;
  U32 offCentre = 0;

  KOKKOS_FORCEINLINE_FUNCTION void add(U32 sigmaTime, U32 sigmaPad, U32 time, U32 pad) {
    // Masks, since a compiler would make branches of conditions, which no processor could predict.
    const U32 timeBits = (sigmaTime - 1) >> 8 & kWithinBin;
    const U32 padBits = (sigmaPad - 1) >> 8 & kWithinBin;
    witnesses += (timeBits | padBits) & 1;
    offCentre += U32{((time & timeBits) | (pad & padBits)) != 0};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U64 packed() const { return witnesses | U64{offCentre} << 32; }
};

KOKKOS_FORCEINLINE_FUNCTION U64 tallyOf(const Record& record) {
  WitnessTally tally;
  tally.add(record.sigmaTime(), record.sigmaPad(), record.time(), record.pad());
  return tally.packed();
}

inline Witnesses witnessesOf(U64 attached, U64 control) {
  return {static_cast<U32>(attached), attached >> 32, static_cast<U32>(control), control >> 32};
}

}  // namespace tpczip::detail
