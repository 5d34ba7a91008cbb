#pragma once

#include "compress/attach.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

/// What a track needs is fetched in three steps, while the tracks before it are taken.
struct AttachingTask : Attaching {
  /// Statuses are fetched so many hits ahead, and one by one, since a processor drops most of a burst.
  static constexpr U32 kLead = 64;

  KOKKOS_FUNCTION void prefetchHits(U32 stored) const {
    const U32 track = order.tracks(stored);
    const U32 end = lesser(input.hits.starts(track + 1), input.hits.starts(track) + 256);
    for (U32 hit = input.hits.starts(track); hit < end + 15; hit += 16)
      prefetch(input.hitCluster.data() + lesser(hit, end - 1));
    for (U32 hit = input.hits.starts(track); hit < end + 63; hit += 64)
      prefetch(input.hitState.data() + lesser(hit, end - 1));
  }

  /// A place among the hits of the stored tracks, in the order in which they are taken.
  struct Cursor {
    U32 nextTrack;
    std::size_t hit = 0;
    std::size_t firstHit = 0;
  };

  KOKKOS_FUNCTION void fetchNext(Cursor& ahead, U32 trackCount) const {
    if (ahead.hit == ahead.firstHit) [[unlikely]] {
      if (ahead.nextTrack + 5 >= trackCount) return;
      prefetch(input.hits.starts.data() + order.tracks(ahead.nextTrack + 5));
      prefetchHits(ahead.nextTrack + 2);
      const U32 track = order.tracks(ahead.nextTrack++);
      ahead.firstHit = input.hits.starts(track);
      ahead.hit = input.hits.starts(track + 1);
      return;
    }
    prefetch(statuses.data() + input.hitCluster(--ahead.hit));
  }

  KOKKOS_FUNCTION void operator()(U32 begin, U32 end) const {
    const auto count = static_cast<U32>(order.count());
    Cursor ahead{begin};
    for (U32 lead = 0; lead < kLead; ++lead) fetchNext(ahead, count);
    for (U32 stored = begin; stored < lesser(end, count); ++stored) {
      const U32 track = order.tracks(stored);
      const U32 firstHit = input.hits.starts(track);
      const U32 firstStatus = status::kAttached + slots.starts(stored);
      const U32 room = slots.length(stored);
      U32 length = 0;
      fetchNext(ahead, count);
      for (std::size_t hit = input.hits.starts(track + 1); hit-- > firstHit;) {
        fetchNext(ahead, count);
        U32* const word = &statuses(input.hitCluster(hit));
        if (Kokkos::atomic_load(word) == track && input.fitUsed(hit) && length < room)
          Kokkos::atomic_store(word, firstStatus + length++);
      }
      taken(stored) = length;
    }
  }
};

inline void attachOnHost(const Context& context, const Attaching& job) {
  forEachPiece(context, "tpczip::attach::take", job.input.trackCount(), AttachingTask{job});
}

}  // namespace tpczip::detail
