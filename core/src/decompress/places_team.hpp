#pragma once

#include "decompress/places.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

/// The place of a cluster that is not kept.
inline constexpr U16 kNoPlace = 0xFFFF;

/// A team scans a track's steps, those of the sector in the upper half of a word.
struct PlacingTeam : Placing {
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto track = static_cast<U32>(team.league_rank());
    const U32 first = tracks.starts(track);
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, tracks.length(track)), [&](U32 j, U64& sum, bool isFinal) {
      const U32 residual = first + j - track - 1;
      const U64 step = j == 0 ? U64{columns.firstSector(track)} << 32 | columns.firstRow(track)
                              : U64{columns.sectorDiff(residual)} << 32 | columns.rowDiff(residual);
      sum += step;
      if (!isFinal) return;
      const U64 both = differences ? sum : step;
      const U32 place = placeOf(static_cast<U32>(both >> 32) % kSectors, static_cast<U32>(both) % kRows);
      places(first + j) = j < kept.length(track) ? static_cast<U16>(place) : U16{kNoPlace};
    });
  }
};

/// A team counts a tile of clusters by row in its scratch memory, and then takes each row's slots with one atomic.
struct RankingTeam : Placing {
  static constexpr U32 kTile = 16384;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const TeamScratchView<U32> counts(team.team_scratch(0), U32{kSectorRows});
    const U32 first = static_cast<U32>(team.league_rank()) * kTile;
    const auto eachKept = [&](const auto& visit) {
      team.team_barrier();
      acrossTeam(team, lesser(lengthOf(places) - first, U32{kTile}), [&](U32 at) {
        if (places(first + at) != kNoPlace) visit(ranks(first + at), counts(sectorRowAt(places(first + at))));
      });
      team.team_barrier();
    };
    acrossTeam(team, kSectorRows, [&](U32 row) { counts(row) = 0; });
    eachKept([](U32& rank, U32& count) { rank = Kokkos::atomic_fetch_add(&count, 1U); });
    acrossTeam(team, kSectorRows, [&](U32 row) {
      if (counts(row) != 0) counts(row) = Kokkos::atomic_fetch_add(&rowLengths(row), counts(row));
    });
    eachKept([](U32& rank, U32 firstSlot) { rank += firstSlot; });
  }
};

inline void placeInTeams(const Context& context, const Placing& job) {
  context.fill(job.rowLengths, 0);
  forEachTeam(context, "tpczip::placeAttached", job.tracks.count, {64}, PlacingTeam{job});
  forEachTeam(context, "tpczip::placeAttached::ranks", divideUp(lengthOf(job.places), RankingTeam::kTile),
              {256, TeamScratchView<U32>::shmem_size(kSectorRows)}, RankingTeam{job});
}

}  // namespace tpczip::detail
