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

/// The sum of the hashes of at most 2^16 of a row's records, each with its halves masked by maskAt(index).
template <class Records, class MaskAt>
KOKKOS_FORCEINLINE_FUNCTION U64 sumOfHashes(const Records& records, std::size_t count, U32 sectorRow,
                                            const MaskAt& maskAt) {
  // The sum of the low words' upper halves fits a word, and tells what their own sum has carried out.
  U32 low = 0;
  U32 topOfLow = 0;
  U32 high = 0;
  for (std::size_t at = 0; at < count; ++at) {
    const ClusterHash hash = ClusterHash::of(records[at], sectorRow);
    low += hash.low & maskAt(at);
    topOfLow += (hash.low & maskAt(at)) >> 16;
    high += hash.high & maskAt(at);
  }
  return (U64{high} << 32) + (U64{topOfLow} << 16) + U32{low - (topOfLow << 16)};
}

}  // namespace tpczip::detail
