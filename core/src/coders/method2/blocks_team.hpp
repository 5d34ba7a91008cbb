#pragma once

#include "coders/method2/block.hpp"
#include "coders/method2/lanes/team.hpp"

namespace tpczip::detail::ans::method2 {

/// The `team` shape: a team codes a block, a thread to a lane. It reads and writes the columns along the lanes, through
/// a tile in scratch memory.
class TeamShape : public TeamLanes {
 public:
  static constexpr U32 kTileSteps = 16;
  /// A whole block's draft would take a megabyte for each team.
  static constexpr U32 kDraftSteps = 32;
  static constexpr U32 kMostBlocks = 1;

  struct Memory {
    U16 tile[kTileSteps][kEntryWords * kLanes + 2];  // The spare words spread the steps over the memory banks.
    U32 segments[kLanes];
  };

  KOKKOS_FUNCTION explicit TeamShape(const Team& team) : TeamLanes(team), memory_(&teamScratch<Memory>(team)) {}

  [[nodiscard]] KOKKOS_FUNCTION U32 worker() const { return static_cast<U32>(team().league_rank()); }
  [[nodiscard]] KOKKOS_FUNCTION bool isLeader() const { return team().team_rank() == 0; }
  [[nodiscard]] KOKKOS_FUNCTION Encoder encoder() const { return Encoder(*this); }

  template <class T>
  struct Local {
    T value;
    KOKKOS_FUNCTION explicit Local(const TeamShape& /*shape*/) {}
  };

  [[nodiscard]] KOKKOS_FUNCTION U16* entries(U32 /*tile*/, U32 step) const { return memory_->tile[step]; }

  template <class Stream>
  KOKKOS_FUNCTION void seek(U32 /*tile*/, const Stream& stream, const Block& block, U32 step) const {
    if constexpr (Stream::kSegmented)
      acrossTeam(team(), kLanes,
                 [&](U32 lane) { memory_->segments[lane] = stream.segments.holding(block.entryAt(lane, step)); });
  }

  template <class Stream>
  KOKKOS_FUNCTION void fetchAhead(U32 /*tile*/, const Stream& /*stream*/, const Block& /*block*/, U32 /*firstStep*/,
                                  U32 /*at*/) const {}

  template <Move kMove, class Stream>
  KOKKOS_FUNCTION void exchange(U32 /*tile*/, const Stream& stream, const Block& block, U32 firstStep) const {
    if constexpr (Stream::kSegmented && kMove != Move::store) {
      acrossTeam(team(), kLanes, [&](U32 lane) {
        const U32 index = block.entryAt(lane, firstStep);
        if (index < block.laneEnd(lane)) memory_->segments[lane] = segmentFrom(stream, memory_->segments[lane], index);
      });
    }
    team().team_barrier();
    acrossTeam(team(), kLanes * kTileSteps, [&](U32 entry) {
      const U32 lane = entry / kTileSteps;
      const U32 index = block.entryAt(lane, firstStep + entry % kTileSteps);
      U16* const words = entries(0, entry % kTileSteps) + lane;
      if (index < block.laneEnd(lane)) return moveEntries<kMove>(stream, placeOf(stream, lane, index), words, kLanes);
      for (U32 word = 0; word < kMovedWords<kMove, Stream>; ++word) words[word * kLanes] = 0;
    });
    team().team_barrier();
  }

 private:
  template <class Stream>
  [[nodiscard]] KOKKOS_FUNCTION EntryPlace placeOf(const Stream& stream, U32 lane, U32 index) const {
    if constexpr (Stream::kSegmented) {
      const U32 segment = segmentFrom(stream, memory_->segments[lane], index);
      return {index, segment, stream.segments.starts(segment) == index};
    } else {
      return {index, 0, false};
    }
  }

  Memory* memory_;
};

template <class Job>
void forEachBlockInTeams(const Context& context, const char* label, U32 blocks, const Job& job) {
  constexpr int kThreads = kLanes;
  // A CPU's threads would meet at a barrier for every word, which only two can do in good time.
  const int threads = kOnGpu ? greater(teamSizeFor(kThreads), kThreads) : (teamSizeFor(kThreads) == 2 ? 2 : 1);
  forEachTeam(
      context, label, blocks, {kThreads, sizeof(TeamShape::Memory), threads}, KOKKOS_LAMBDA(const Team& team) {
        if (kOnGpu && team.team_size() < kThreads) Kokkos::abort("tpczip: the entropy coder needs teams of 32");
        TeamShape shape(team);
        job(shape, static_cast<U32>(team.league_rank()));
      });
}

}  // namespace tpczip::detail::ans::method2
