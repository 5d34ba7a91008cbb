#pragma once

#include "compress/input.hpp"
#include "compress/scratch.hpp"
#include "frame/device_checks.hpp"

namespace tpczip::detail {

/// What becomes of a cluster, in one word. A value below kUnclaimed is the owner of a cluster that is not taken yet.
namespace status {

inline constexpr U32 kUnclaimed = U32{1} << 26;
inline constexpr U32 kRejected = U32{1} << 27;
/// With the hit's index in the other bits, while a team decides which of a track's hits takes the cluster.
/// The finder puts a chained cluster's slot among its points there.
inline constexpr U32 kContested = U32{1} << 30;
/// With the cluster's slot among the attached records in the other bits.
inline constexpr U32 kAttached = U32{1} << 31;

/// A stage that contests a cluster must settle it before the next one asks.
KOKKOS_FORCEINLINE_FUNCTION bool isSettled(U32 word) { return word < kContested || word >= kAttached; }

KOKKOS_FORCEINLINE_FUNCTION bool isUnattached(U32 word) {
  KOKKOS_ASSERT(isSettled(word));
  return word <= kUnclaimed;
}

KOKKOS_FORCEINLINE_FUNCTION bool isAttached(U32 word) { return word >= kAttached; }

/// The index of an attached cluster's record.
KOKKOS_FORCEINLINE_FUNCTION U32 slot(U32 word) {
  KOKKOS_ASSERT(isAttached(word));
  return word - kAttached;
}

}  // namespace status

struct Statuses {
  UnmanagedView<U32> words;                 ///< For each cluster its owner, kUnclaimed or kRejected.
  UnmanagedView<const U32> rejectedOwners;  ///< A bit for each track that loses all its clusters.
};

/// Adds to `checks` that every owner exists. Later stages are safe without that.
Statuses decideRejection(const Context& context, const Input& input, const CompressionSettings& settings,
                         float solenoidBz, const CompressionScratch& scratch, Checks& checks);

/// Takes from their owners the clusters that O2's decoder would clamp, so that they stay unattached.
void disownClamped(const Context& context, const Input& input, I32 maxTimeBin, const CompressionScratch& scratch);

}  // namespace tpczip::detail
