#pragma once

#include "cluster/record.hpp"

namespace tpczip::detail {

/// A cluster's term in the digest, as docs/specs/track-model.md defines it. Its steps are 32 bits wide, for vectors.
struct ClusterHash {
  U32 low;
  U32 high;

  KOKKOS_FORCEINLINE_FUNCTION static ClusterHash of(const Record& record, U32 sectorRow) {
    const U32 p = mixBits(record.timeFlags ^ ((sectorRow + 1) * 0x9E3779B1), 0x85EBCA6B);
    const U32 q = mixBits(record.padWidths ^ p, 0xC2B2AE35);
    const U32 r = mixBits(record.charges ^ q, 0x27D4EB2F);
    const U32 low = mixBits(r + p, 0x165667B1);
    return {low, mixBits(low + q, 0x2C1B3C6D)};
  }
};

KOKKOS_FORCEINLINE_FUNCTION U64 clusterHash(const Record& record, U32 sectorRow) {
  const ClusterHash hash = ClusterHash::of(record, sectorRow);
  return U64{hash.high} << 32 | hash.low;
}

/// The sum of the hashes of a row's records, each with its halves masked by maskAt(index).
template <class Records, class MaskAt>
KOKKOS_FORCEINLINE_FUNCTION U64 sumOfHashes(const Records& records, std::size_t count, U32 sectorRow,
                                            const MaskAt& maskAt) {
  U64 lowSum = 0;
  U32 highSum = 0;
  for (std::size_t at = 0; at < count; ++at) {
    const ClusterHash hash = ClusterHash::of(records[at], sectorRow);
    lowSum += hash.low & maskAt(at);
    highSum += hash.high & maskAt(at);
  }
  return lowSum + (U64{highSum} << 32);
}

}  // namespace tpczip::detail
