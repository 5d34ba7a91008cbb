#pragma once

#include "coders/method2/block.hpp"
#include "coders/method2/team_lanes.hpp"

namespace tpczip::detail::ans::method2 {

/// The `team` shape: a team codes a block, a thread to a lane. It reads and writes the columns along the lanes, through
/// a tile in scratch memory.
class TeamShape : public TeamLanes {
 public:
  static constexpr U32 kTileSteps = 16;
  /// A whole block's draft would take a megabyte for each team.
  static constexpr U32 kDraftSteps = 32;
  static constexpr U32 kMostBlocks = 1;
  /// The symbols whose codes the encoder fetches before it needs the first. Each takes five registers.
  static constexpr U32 kNotesAhead = 8;

  struct Memory {
    /// Each step has a row of lanes for each word, and one for the places. Two spare words spread the steps over the
    /// memory banks.
    U16 tile[kTileSteps][(kEntryWords + 1) * kLanes + 2];
    U32 segments[kLanes];  ///< Of each lane's first entry in the tile.
  };

  TPCZIP_LANE_FUNCTION TeamShape(const Team& team, void* own)
      : TeamLanes(team), memory_(&teamScratch<Memory>(team)), own_(own) {}

  [[nodiscard]] TPCZIP_LANE_FUNCTION U32 worker() const { return static_cast<U32>(team().league_rank()); }
  [[nodiscard]] TPCZIP_LANE_FUNCTION U32 rank() const { return static_cast<U32>(team().team_rank()); }

  /// This thread's own.
  [[nodiscard]] TPCZIP_LANE_FUNCTION void* ownMemory() const { return own_; }

  [[nodiscard]] TPCZIP_LANE_FUNCTION U16* entries(U32 /*tile*/, U32 step) const { return memory_->tile[step]; }

  template <class Stream>
  TPCZIP_LANE_FUNCTION void seek(U32 /*tile*/, const Stream& stream, const Block& block, U32 step) const {
    if constexpr (Stream::kSegmented)
      acrossTeam(team(), kLanes,
                 [&](U32 lane) { memory_->segments[lane] = stream.segments.holding(block.entryAt(lane, step)); });
  }

  template <class Stream>
  TPCZIP_LANE_FUNCTION void fetchAhead(U32 /*tile*/, const Stream& /*stream*/, const Block& /*block*/,
                                       U32 /*firstStep*/, U32 /*at*/) const {}

  template <Move kMove, class Stream>
  TPCZIP_LANE_FUNCTION void exchange(U32 /*tile*/, const Stream& stream, const Block& block, U32 firstStep) const {
    if constexpr (Stream::kSegmented && kMove != Move::store)
      acrossTeam(team(), kLanes, [&](U32 lane) { notePlaces<kMove>(stream, block, lane, firstStep); });
    if constexpr (kMove != Move::known) {
      team().team_barrier();
      if constexpr (kMove == Move::load) loadTile(stream, block, firstStep);
      if constexpr (kMove == Move::store) storeTile(stream, block, firstStep);
      team().team_barrier();
    }
  }

 private:
  static constexpr U32 kTileEntries = kLanes * kTileSteps;
  /// Up to nine loads each. More would take so many registers that a GPU held far fewer teams.
  static constexpr U32 kEntriesInFlight = 2;
  static constexpr U32 kPlaceWord = kEntryWords;

  /// An entry's place is twice its segment's distance from the lane's first, plus 1 if it begins the segment. That fits
  /// 16 bits, since there are few rows, and no track is empty.
  template <Move kMove, class Stream>
  TPCZIP_LANE_FUNCTION void notePlaces(const Stream& stream, const Block& block, U32 lane, U32 firstStep) const {
    const U32 begin = block.entryAt(lane, firstStep);
    const U32 count = lesser(block.laneEnd(lane) - begin, U32{kTileSteps});
    if constexpr (kMove == Move::known) {
      for (U32 step = count; step < kTileSteps; ++step) entries(0, step)[kKnownWord * kLanes + lane] = 0;
    }
    if (count == 0) return;
    const U32 first = memory_->segments[lane] = segmentFrom(stream, memory_->segments[lane], begin);
    U32 segment = first;
    U32 start = stream.segments.starts(segment);
    U32 end = stream.segments.starts(segment + 1);
    for (U32 step = 0; step < count; ++step) {
      for (; end <= begin + step; end = stream.segments.starts(++segment + 1)) start = end;
      const EntryPlace place{begin + step, segment, start == begin + step};
      entries(0, step)[kPlaceWord * kLanes + lane] = static_cast<U16>(2 * (segment - first) + (place.isFirst ? 1 : 0));
      if constexpr (kMove == Move::known) moveEntries<kMove>(stream, place, entries(0, step) + lane, kLanes);
    }
  }

  /// Neighbouring numbers are neighbours in the columns.
  struct TileEntry {
    U16* words;
    bool isBlank;
    EntryPlace place;  ///< For a blank entry, one that can be loaded.
  };

  template <class Stream>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION TileEntry tileEntry(const Block& block, U32 firstStep, U32 number) const {
    const U32 lane = number / kTileSteps;
    const U32 index = block.entryAt(lane, firstStep + number % kTileSteps);
    U16* const words = entries(0, number % kTileSteps) + lane;
    const bool isBlank = index >= block.laneEnd(lane);
    const U32 noted = Stream::kSegmented && !isBlank ? words[kPlaceWord * kLanes] : 1;
    const U32 segment = Stream::kSegmented ? memory_->segments[lane] + noted / 2 : 0;
    return {words, isBlank, {isBlank ? block.first : index, segment, noted % 2 != 0}};
  }

  /// A thread loads several entries before it stores one, so that it waits for memory only once for all.
  template <class Stream>
  TPCZIP_LANE_FUNCTION void loadTile(const Stream& stream, const Block& block, U32 firstStep) const {
    constexpr U32 kGroups = kTileEntries / kEntriesInFlight;
    acrossTeam(team(), kGroups, [&](U32 group) {
      Entry loaded[kEntriesInFlight];
      TPCZIP_UNROLL_ON_GPU
      for (U32 at = 0; at < kEntriesInFlight; ++at)
        stream.load(tileEntry<Stream>(block, firstStep, group + at * kGroups).place, loaded[at]);
      TPCZIP_UNROLL_ON_GPU
      for (U32 at = 0; at < kEntriesInFlight; ++at) {
        const TileEntry entry = tileEntry<Stream>(block, firstStep, group + at * kGroups);
        for (U32 word = 0; word < Stream::kWords; ++word)
          (loaded[at][word] & (entry.isBlank ? 0 : -1)).storeAt(entry.words + word * kLanes);
      }
    });
  }

  template <class Stream>
  TPCZIP_LANE_FUNCTION void storeTile(const Stream& stream, const Block& block, U32 firstStep) const {
    acrossTeam(team(), kTileEntries, [&](U32 number) {
      const TileEntry entry = tileEntry<Stream>(block, firstStep, number);
      if (!entry.isBlank) moveEntries<Move::store>(stream, entry.place, entry.words, kLanes);
    });
  }

  Memory* memory_;
  void* own_;
};

template <class List, class Job>
void forEachBlockInTeams(const Context& context, const char* label, const List& list, const Job& job) {
  constexpr int kThreads = kLanes;
  // A CPU's threads would meet at a barrier for every word, which only two can do in good time.
  const int threads = kOnGpu ? greater(teamSizeFor(kThreads), kThreads) : (teamSizeFor(kThreads) == 2 ? 2 : 1);
  forEachTeam(
      context, label, list.count(), {kThreads, sizeof(TeamShape::Memory), threads}, KOKKOS_LAMBDA(const Team& team) {
        if (kOnGpu && team.team_size() < kThreads) Kokkos::abort("tpczip: the entropy coder needs teams of 32");
        // One for all streams, since a GPU sets this much aside for every thread that it can hold.
        typename Job::OwnMemoryInTeam own;
        TeamShape shape(team, &own);
        list.find(static_cast<U32>(team.league_rank()), [&](const auto& tasks, U32 task) { job(shape, tasks, task); });
      });
}

}  // namespace tpczip::detail::ans::method2
