#include "compress/attach.hpp"

#include "compress/fates.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {
namespace {

/// What nTrackClusters can hold. A longer track ends there, and the rest of its clusters stay unattached.
constexpr U32 kMostTrackClusters = 65535;

// Only a cluster's owner changes its fate, but other tracks that list it read it meanwhile: hence the atomics.
struct Attacher {
  Input input;
  TrackOrder order;
  Segments slots;
  U32* fates;
  U32* taken;

  KOKKOS_FUNCTION void prefetchHits(U32 stored) const {
    const U32 track = order.tracks[stored];
    const U32 end = lesser(input.hits.starts[track + 1], input.hits.starts[track] + 256);
    for (U32 hit = input.hits.starts[track]; hit < end + 15; hit += 16)
      prefetch(input.hitCluster + lesser(hit, end - 1));
    for (U32 hit = input.hits.starts[track]; hit < end + 63; hit += 64) prefetch(input.hitState + lesser(hit, end - 1));
  }

  KOKKOS_FUNCTION void prefetchFates(U32 stored) const {
    const U32 track = order.tracks[stored];
    TPCZIP_UNROLL(4)
    for (std::size_t hit = input.hits.starts[track]; hit < input.hits.starts[track + 1]; ++hit)
      prefetch(fates + input.hitCluster[hit]);
  }

  /// The `host` shape. What a track needs is fetched in three stages, while the tracks before it are taken.
  KOKKOS_FUNCTION void operator()(U32 begin, U32 end) const {
    for (U32 stored = begin; stored < end; ++stored) {
      if (stored + 6 < order.count) {
        prefetch(input.hits.starts + order.tracks[stored + 6]);
        prefetchHits(stored + 3);
        prefetchFates(stored + 1);
      }
      taken[stored] = takeInTurn(order.tracks[stored], fate::kAttached + slots.starts[stored], slots.length(stored));
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 takeInTurn(U32 track, U32 firstFate, U32 room) const {
    const U32 firstHit = input.hits.starts[track];
    U32 count = 0;
    for (std::size_t hit = input.hits.starts[track + 1]; hit-- > firstHit && count < room;) {
      U32* const word = fates + input.hitCluster[hit];
      if (Kokkos::atomic_load(word) == track && input.fitUsed(hit)) Kokkos::atomic_store(word, firstFate + count++);
    }
    return count;
  }

  /// The `team` shape. Where a track lists a cluster twice, the later hit wins it.
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto stored = static_cast<U32>(team.league_rank());
    const U32 track = order.tracks[stored];
    const U32 firstHit = input.hits.starts[track];
    const U32 hits = input.hits.length(track);
    const U32 room = slots.length(stored);
    acrossTeam(team, hits, [&](U32 at) {
      U32* const word = fates + input.hitCluster[firstHit + at];
      const U32 seen = Kokkos::atomic_load(word);
      const bool owned = seen == track || seen - (fate::kContested + firstHit) < hits;
      if (owned && input.fitUsed(firstHit + at)) Kokkos::atomic_max(word, fate::kContested + firstHit + at);
    });
    team.team_barrier();
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, hits), [&](U32 fromLast, U32& count, bool isFinal) {
      const U32 hit = firstHit + hits - 1 - fromLast;
      U32* const word = fates + input.hitCluster[hit];
      if (Kokkos::atomic_load(word) == fate::kContested + hit) {
        if (isFinal) Kokkos::atomic_store(word, count < room ? fate::kAttached + slots.starts[stored] + count : track);
        ++count;
      }
      if (isFinal && fromLast == hits - 1) taken[stored] = lesser(count, room);
    });
  }
};

}  // namespace

StoredTracks attachClusters(const Launcher& launcher, const Input& input, const TrackOrder& order, const U32* lengths,
                            U32* fates) {
  const Stage stage = launcher.stage("attach");
  U32* const counts = launcher.scratch<U32>("trackCounts", order.count);
  forEach(
      launcher, "tpczip::attach::room", order.count, KOKKOS_LAMBDA(std::size_t stored) {
        counts[stored] =
            lengths != nullptr ? lengths[stored] : lesser(input.hits.length(order.tracks[stored]), kMostTrackClusters);
      });
  const Segments slots = segmentsOf(launcher, "trackSlots", counts, order.count);

  const Attacher attacher{input, order, slots, fates, counts};
  if (launcher.teams()) {
    forEachTeam(launcher, "tpczip::attach::take", order.count, {64}, attacher);
  } else {
    forEachPiece(launcher, "tpczip::attach::take", order.count, attacher);
  }
  return {order.tracks, slots, segmentsOf(launcher, "trackClusters", counts, order.count)};
}

}  // namespace tpczip::detail
