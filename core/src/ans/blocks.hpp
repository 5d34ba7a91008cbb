#pragma once

#include "ans/lanes.hpp"
#include "support/loops.hpp"

// A stream is cut into lanes of consecutive entries, and 32 lanes make a block, which is coded on its own.
namespace tpczip::detail::ans {

struct Block {
  U32 first;  ///< Its first entry.
  U32 count;
  U32 laneLength;

  template <class Stream>
  KOKKOS_FUNCTION static U32 countIn(const Stream& stream) {
    return divideUp(stream.count(), kLanes * Stream::kLaneLength);
  }

  template <class Stream>
  KOKKOS_FUNCTION static Block of(const Stream& stream, U32 block) {
    constexpr U32 kSize = kLanes * Stream::kLaneLength;
    return {block * kSize, lesser(stream.count() - block * kSize, kSize), Stream::kLaneLength};
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 steps() const { return lesser(count, laneLength); }
  /// The lanes below this have an entry at `step`.
  [[nodiscard]] KOKKOS_FUNCTION U32 lanesAt(U32 step) const { return divideUp(count - step, laneLength); }
  [[nodiscard]] KOKKOS_FUNCTION U32 lanes() const { return lanesAt(0); }
};

/// The `host` shape: one thread codes all lanes of a block in its vectors.
struct SoloCrew {
  static constexpr U32 kWidth = kLanes;
  static constexpr U32 kTileSteps = 64;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void across(U32 count, const Body& body) const {
    for (U32 index = 0; index < count; ++index) body(index);
  }
};

/// The `team` shape: a thread to a lane.
struct TeamCrew {
  static constexpr U32 kWidth = 1;
  static constexpr U32 kTileSteps = 16;

  const Team* team;

  /// Waits for the whole team afterwards.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void across(U32 count, const Body& body) const {
    acrossTeam(*team, count, body);
    team->team_barrier();
  }
};

/// Takes a block through its stream's model. The columns are read and written along the lanes, where neighbours lie
/// side by side, and the model runs across them, so the entries pass through a tile in fast memory.
template <class Crew, class Stream, template <U32> class CoderOf>
class BlockWalk {
 public:
  using Coder = CoderOf<Crew::kWidth>;
  static constexpr U32 kCoders = kLanes / Crew::kWidth;

  /// `makeCoder(coder, firstLane)` sets up each coder.
  template <class MakeCoder>
  KOKKOS_FUNCTION void run(const Crew& crew, const Stream& stream, const Block& block, const MakeCoder& makeCoder) {
    // Lanes without entries run too, and must find defined values.
    if (block.count < kLanes * block.laneLength) crew.across(kTileSteps, [&](U32 at) { tile_[at] = {}; });
    crew.across(kCoders, [&](U32 index) {
      const U32 firstLane = index * Crew::kWidth;
      makeCoder(coders_[index], firstLane);
      coders_[index].beginStep(0, activeLanes(block, 0, firstLane));
      stream.start(states_[index], coders_[index], block.first / block.laneLength + firstLane);
    });
    for (U32 firstStep = 0; firstStep < block.steps(); firstStep += kTileSteps) {
      findSegments(crew, stream, block, firstStep);
      eachEntry(crew, stream, block, firstStep, [&](const EntryPlace& place, const Entries& entry) {
        if constexpr (Coder::kDecodes) {
          entry.setTag(0, stream.known(place));
        } else {
          entry.set(0, stream.load(place));
        }
      });
      crew.across(kCoders, [&](U32 index) { codeTile(stream, block, firstStep, index); });
      if constexpr (Coder::kDecodes) {
        eachEntry(crew, stream, block, firstStep,
                  [&](const EntryPlace& place, const Entries& entry) { stream.store(place, entry[0]); });
      }
    }
  }

  KOKKOS_FUNCTION Coder& coder(U32 index) { return coders_[index]; }

 private:
  static constexpr U32 kTileSteps = Crew::kTileSteps;
  using State = typename Stream::template State<Crew::kWidth>;

  KOKKOS_FUNCTION static U32 activeLanes(const Block& block, U32 step, U32 firstLane) {
    return lesser(greater(block.lanesAt(step), firstLane) - firstLane, U32{Crew::kWidth});
  }

  /// Works on copies, which a GPU keeps in registers and which nothing aliases on a CPU.
  KOKKOS_FUNCTION void codeTile(const Stream& shared, const Block& block, U32 firstStep, U32 index) {
    const Stream stream = shared;
    Coder coder = coders_[index];
    State state = states_[index];
    const U32 firstLane = index * Crew::kWidth;
    const U32 steps = lesser(block.steps() - firstStep, U32{kTileSteps});
    for (U32 at = 0; at < steps; ++at) {
      const U32 active = activeLanes(block, firstStep + at, firstLane);
      if (active == 0) break;
      coder.beginStep(firstStep + at, active);
      stream.code(state, coder, Entries{&tile_[at], firstLane});
    }
    coders_[index] = coder;
    states_[index] = state;
  }

  KOKKOS_FUNCTION void findSegments(const Crew& crew, const Stream& stream, const Block& block, U32 firstStep) {
    if constexpr (Stream::kSegmented) {
      crew.across(block.lanesAt(firstStep), [&](U32 lane) {
        const U32 index = block.first + lane * block.laneLength + firstStep;
        segments_[lane] = firstStep == 0 ? stream.segments.holding(index) : segmentFrom(stream, segments_[lane], index);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static U32 segmentFrom(const Stream& stream, U32 segment, U32 index) {
    while (stream.segments.starts[segment + 1] <= index) ++segment;
    return segment;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void eachEntry(const Crew& crew, const Stream& stream, const Block& block, U32 firstStep,
                                             const Visit& visit) {
    // One thread takes a lane's entries of the tile in a run; a team takes them side by side.
    constexpr U32 kRun = Crew::kWidth == 1 ? 1 : kTileSteps;
    constexpr U32 kRuns = kTileSteps / kRun;
    crew.across(block.lanesAt(firstStep) * kRuns, [&](U32 run) {
      const U32 lane = run / kRuns;
      const U32 laneFirst = block.first + lane * block.laneLength;
      const U32 tileFirst = laneFirst + firstStep;
      const U32 begin = tileFirst + run % kRuns;
      const U32 end = lesser(begin + kRun, lesser(laneFirst + block.laneLength, block.first + block.count));
      const auto entry = [&](U32 index) { return Entries{&tile_[index - tileFirst], lane}; };
      if constexpr (Stream::kSegmented) {
        U32 segment = segments_[lane];
        for (U32 index = begin; index < end;) {
          segment = segmentFrom(stream, segment, index);
          const U32 start = stream.segments.starts[segment];
          const U32 stop = lesser(end, stream.segments.starts[segment + 1]);
          for (; index < stop; ++index) visit(EntryPlace{index, segment, index - start}, entry(index));
        }
      } else {
        for (U32 index = begin; index < end; ++index) visit(EntryPlace{index, 0, 0}, entry(index));
      }
    });
  }

  StepWords tile_[kTileSteps];
  State states_[kCoders];
  Coder coders_[kCoders];
  U32 segments_[kLanes];
};

/// How many workers or teams code blocks at once, each with memory of its own.
inline U32 blockWorkers(const Launcher& launcher, U32 blocks) {
  constexpr U32 kMostTeamsOnGpu = 1024;
  const U32 onHost = greater(launcher.workers() / static_cast<U32>(launcher.teamSize(1)), 1U);
  return lesser(blocks, launcher.teams() ? (kOnGpu ? kMostTeamsOnGpu : onHost) : launcher.workers());
}

/// Calls job(crew, memory, worker, block) for each block, in the launcher's shape. `memory` is a Job::Memory<Crew>.
template <class Job>
void forEachBlock(const Launcher& launcher, const char* label, U32 blocks, const Job& job) {
  const U32 workers = blockWorkers(launcher, blocks);
  if (launcher.teams()) {
    using Memory = typename Job::template Memory<TeamCrew>;
    forEachTeam(
        launcher, label, workers, {kLanes, sizeof(Memory)}, KOKKOS_LAMBDA(const Team& team) {
          Memory& memory = teamScratch<Memory>(team);
          const auto worker = static_cast<U32>(team.league_rank());
          for (U32 block = worker; block < blocks; block += workers) job(TeamCrew{&team}, memory, worker, block);
        });
  } else {
    auto* const memory = launcher.scratch<typename Job::template Memory<SoloCrew>>(kWorkerScratch, workers);
    forEachTask(
        launcher, label, blocks,
        KOKKOS_LAMBDA(U32 worker, U32 block) { job(SoloCrew{}, memory[worker], worker, block); });
  }
}

}  // namespace tpczip::detail::ans
