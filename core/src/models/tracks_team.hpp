#pragma once

#include "execution/loops.hpp"
#include "models/reach.hpp"
#include "models/track_model.hpp"

// The `team` shape of the track model. Its access is that of tracks_host.hpp.
namespace tpczip::detail::model {

/// A thread follows one track, but a track's hits lie side by side in memory. So the team reads a tile of hits along
/// the tracks into scratch memory, runs the model across them, and writes the results along the tracks again.
template <class Model, class Access>
struct TrackTeamKernel {
  static constexpr U32 kTracks = 64;
  static constexpr U32 kSteps = 16;

  using State = StateOf<Model>;

  struct Tile {
    Track tracks[kTracks];
    State states[kTracks];
    Reach reaches[kTracks];
    Hit hits[kTracks][kSteps + 1];  ///< After an entry with the place of the hit before them.
  };

  Model model;
  Access access;
  Strays strays;
  U32 trackCount;

  KOKKOS_FUNCTION void operator()(const Team& team) const {
    [[maybe_unused]] const typename Model::Arithmetic arithmetic;
    Tile& tile = teamScratch<Tile>(team);
    const U32 begin = static_cast<U32>(team.league_rank()) * kTracks;
    const U32 tracks = lesser(trackCount - begin, U32{kTracks});
    acrossTeam(team, tracks, [&](U32 seat) {
      const Track track = access.track(begin + seat);
      tile.tracks[seat] = track;
      tile.states[seat] = model.start(access.first(track), track.qPt);
      tile.reaches[seat] = Reach::of(access.first(track));
      access.storeFirst(track);
    });
    team.team_barrier();
    U32 longest = 0;
    for (U32 seat = 0; seat < tracks; ++seat) longest = greater(longest, tile.tracks[seat].length);
    for (U32 first = 1; first < longest; first += kSteps) runTile(team, tile, tracks, first);
    acrossTeam(team, tracks, [&](U32 seat) { tile.reaches[seat].addTo(access.reach, begin + seat); });
  }

  KOKKOS_FUNCTION void runTile(const Team& team, Tile& tile, U32 tracks, U32 first) const {
    const auto alongTracks = [&](const auto& visit) {
      acrossTeam(team, tracks * kSteps, [&](U32 index) {
        const Track& track = tile.tracks[index / kSteps];
        const U32 j = first + index % kSteps;
        if (j < track.length) visit(track, j, &tile.hits[index / kSteps][index % kSteps + 1]);
      });
      team.team_barrier();
    };
    alongTracks([&](const Track& track, U32 j, Hit* hit) { *hit = access.load(track, j); });
    acrossTeam(team, tracks, [&](U32 seat) {
      State state = tile.states[seat];
      Reach reach = tile.reaches[seat];
      Hit* const hits = tile.hits[seat];
      hits[0] = Hit::of({}, state.place);
      for (U32 at = 1; at <= kSteps && first + at <= tile.tracks[seat].length; ++at) {
        const Hit given = hits[at];
        hits[at] = step<Access::kDecodes>(model, state, given);
        reach = reach.with(Reach::of(Access::kDecodes ? hits[at] : given));
        if constexpr (Model::kMayStray) noteStrays(strays, tile.tracks[seat].index, &hits[at].timeTraits, 1);
      }
      tile.states[seat] = state;
      tile.reaches[seat] = reach;
    });
    team.team_barrier();
    alongTracks([&](const Track& track, U32 j, const Hit* hit) { access.store(track, j, *hit, hit[-1].place()); });
  }
};

template <class Model, class Access>
void runTracksInTeams(const Context& context, const Model& model, U32 tracks, const Access& access,
                      const ModelScratch& scratch) {
  using Kernel = TrackTeamKernel<Model, Access>;
  forEachTeam(context, Access::kLabel, divideUp(tracks, Kernel::kTracks),
              {Kernel::kTracks, sizeof(typename Kernel::Tile)}, Kernel{model, access, scratch.strays, tracks});
}

}  // namespace tpczip::detail::model
