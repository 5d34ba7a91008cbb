#pragma once

#include "compress/input.hpp"

namespace tpczip::detail {

/// What becomes of a cluster, in one word. A value below kUnclaimed is the owner of a cluster that is not taken yet.
namespace fate {

inline constexpr U32 kUnclaimed = U32{1} << 26;
inline constexpr U32 kRejected = U32{1} << 27;
/// With the hit's index in the other bits, while a team decides which of a track's hits takes the cluster.
inline constexpr U32 kContested = U32{1} << 30;
/// With the cluster's slot among the attached records in the other bits.
inline constexpr U32 kAttached = U32{1} << 31;

KOKKOS_FORCEINLINE_FUNCTION bool isUnattached(U32 word) { return word <= kUnclaimed; }
KOKKOS_FORCEINLINE_FUNCTION bool isAttached(U32 word) { return word >= kAttached; }
KOKKOS_FORCEINLINE_FUNCTION U32 slot(U32 word) { return word - kAttached; }

}  // namespace fate

struct Fates {
  U32* words;                 ///< For each cluster its owner, kUnclaimed or kRejected.
  const U32* rejectedOwners;  ///< A bit for each track that loses all its clusters.
};

/// Throws for an owner that does not exist.
Fates decideRejection(const Launcher& launcher, const Input& input, const CompressionSettings& settings,
                      float solenoidBz);

/// Takes from their owners the clusters that O2's decoder would clamp, so that they stay unattached.
void disownClamped(const Launcher& launcher, const Input& input, I32 maxTimeBin, U32* fates);

}  // namespace tpczip::detail
