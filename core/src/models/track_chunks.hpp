#pragma once

#include "execution/integers.hpp"

// How the `host` shape deals out tracks.
namespace tpczip::detail::model {

/// A longer track would leave the other lanes idle, and runs alone.
inline constexpr U32 kLongestRun = 256;
/// The tracks that are dealt to the lanes together.
inline constexpr U32 kBatch = 256;

/// Consecutive tracks that one worker takes at a time.
struct TrackChunks {
  U32 tracks;
  U32 size;

  static TrackChunks of(U32 workers, U32 tracks) {
    const U32 wanted = workers == 1 ? 1 : 8 * workers;
    return {tracks, greater(divideUp(divideUp(tracks, wanted), kBatch), 1U) * kBatch};
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return divideUp(tracks, size); }
  [[nodiscard]] KOKKOS_FUNCTION U32 begin(U32 chunk) const { return chunk * size; }
  [[nodiscard]] KOKKOS_FUNCTION U32 end(U32 chunk) const { return lesser(tracks, (chunk + 1) * size); }
};

}  // namespace tpczip::detail::model
