#pragma once

#include "model/track_model.hpp"
#include "support/offsets.hpp"

namespace tpczip::detail::model {

struct StrayCounts {
  U32 lost = 0;
  U32 clamped = 0;
};

/// What became of the hits that a model with `kMayStray` did not give back as they went in.
struct Strays {
  StrayCounts* counts = nullptr;
  U32* keptLengths = nullptr;  ///< For each track, its hits before the first that was lost.
};

/// None so far.
Strays noStrays(const Launcher& launcher, const Segments& tracks);

/// Takes the first words of `count` results, those of a track's hits from `first` on.
KOKKOS_FORCEINLINE_FUNCTION void noteStrays(const Strays& strays, U32 track, U32 first, const U32* timeTraits,
                                            U32 count) {
  U32 lost = 0;
  U32 clamped = 0;
  for (std::size_t at = 0; at < count; ++at) {
    lost += timeTraits[at] / Hit::kLost & 1;
    clamped += timeTraits[at] / Hit::kClamped & 1;
  }
  if (clamped != 0) Kokkos::atomic_add(&strays.counts->clamped, clamped);
  if (lost == 0) return;
  Kokkos::atomic_add(&strays.counts->lost, lost);
  Kokkos::atomic_min(strays.keptLengths + track, first + count - lost);
}

}  // namespace tpczip::detail::model
