#pragma once

#include "cluster/record.hpp"

namespace tpczip::detail {

/// A cluster's term in the frame's digest, as docs/track-model.md defines it. Its steps are 32 bits wide, for vectors.
KOKKOS_FORCEINLINE_FUNCTION U64 clusterHash(const Record& record, U32 sectorRow) {
  const U32 p = mixBits(record.timeFlags ^ ((sectorRow + 1) * 0x9E3779B1), 0x85EBCA6B);
  const U32 q = mixBits(record.padWidths ^ p, 0xC2B2AE35);
  const U32 r = mixBits(record.charges ^ q, 0x27D4EB2F);
  const U32 low = mixBits(r + p, 0x165667B1);
  const U32 high = mixBits(low + q, 0x2C1B3C6D);
  return U64{high} << 32 | low;
}

}  // namespace tpczip::detail
