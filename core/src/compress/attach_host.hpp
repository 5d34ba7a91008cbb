#pragma once

#include "compress/attach.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

/// What a track needs is fetched in three steps, while the tracks before it are taken.
struct AttachingTask : Attaching {
  KOKKOS_FUNCTION void prefetchHits(U32 stored) const {
    const U32 track = order.tracks(stored);
    const U32 end = lesser(input.hits.starts(track + 1), input.hits.starts(track) + 256);
    for (U32 hit = input.hits.starts(track); hit < end + 15; hit += 16)
      prefetch(input.hitCluster.data() + lesser(hit, end - 1));
    for (U32 hit = input.hits.starts(track); hit < end + 63; hit += 64)
      prefetch(input.hitState.data() + lesser(hit, end - 1));
  }

  KOKKOS_FUNCTION void prefetchStatuses(U32 stored) const {
    const U32 track = order.tracks(stored);
    TPCZIP_UNROLL(4)
    for (std::size_t hit = input.hits.starts(track); hit < input.hits.starts(track + 1); ++hit)
      prefetch(statuses.data() + input.hitCluster(hit));
  }

  KOKKOS_FUNCTION void operator()(U32 begin, U32 end) const {
    const U64 count = order.count();
    for (U32 stored = begin; stored < lesser<U64>(end, count); ++stored) {
      if (stored + 6 < count) {
        prefetch(input.hits.starts.data() + order.tracks(stored + 6));
        prefetchHits(stored + 3);
        prefetchStatuses(stored + 1);
      }
      taken(stored) = takeInTurn(order.tracks(stored), status::kAttached + slots.starts(stored), slots.length(stored));
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 takeInTurn(U32 track, U32 firstStatus, U32 room) const {
    const U32 firstHit = input.hits.starts(track);
    U32 count = 0;
    for (std::size_t hit = input.hits.starts(track + 1); hit-- > firstHit && count < room;) {
      U32* const word = &statuses(input.hitCluster(hit));
      if (Kokkos::atomic_load(word) == track && input.fitUsed(hit)) Kokkos::atomic_store(word, firstStatus + count++);
    }
    return count;
  }
};

inline void attachOnHost(const Context& context, const Attaching& job) {
  forEachPiece(context, "tpczip::attach::take", job.input.trackCount(), AttachingTask{job});
}

}  // namespace tpczip::detail
