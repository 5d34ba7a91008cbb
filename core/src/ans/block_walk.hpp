#pragma once

#include "ans/blocks.hpp"

namespace tpczip::detail::ans {

/// Takes a block through its stream's model. The columns are read and written along the lanes, where neighbours lie
/// side by side, and the model runs across them, so the entries pass through a tile in fast memory.
template <class Crew, class Stream, template <U32> class CoderOf>
class alignas(Crew::kAlignment) BlockWalk {
 public:
  using Coder = CoderOf<Crew::kWidth>;
  static constexpr U32 kCoders = kLanes / Crew::kWidth;

  /// Runs the first `steps` of each lane. `makeCoder(coder, firstLane)` sets up each coder.
  template <class MakeCoder>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Crew& crew, const Stream& shared, const Block& block, U32 steps,
                                       const MakeCoder& makeCoder) {
    const Stream stream = shared;
    // Lanes without entries run too, and must find defined values.
    if (block.count < kLanes * block.laneLength)
      crew.across(kTileSteps * Crew::kStepStride, [&](U32 at) { tile_[at] = 0; });
    crew.across(kCoders, [&](U32 index) {
      const U32 firstLane = index * Crew::kWidth;
      makeCoder(coders_[index], firstLane);
      coders_[index].beginStep(0, block.activeLanes(0, firstLane, Crew::kWidth));
      stream.start(states_[index], coders_[index], block.first / block.laneLength + firstLane);
    });
    for (U32 firstStep = 0; firstStep < steps; firstStep += kTileSteps) {
      findSegments(crew, stream, block, firstStep);
      if constexpr (Coder::kDecodes) {
        exchange<Move::known>(crew, stream, block, firstStep);
      } else {
        exchange<Move::load>(crew, stream, block, firstStep);
      }
      // A CPU's call stands outside any lambda: GCC would not inline one this large, and so not compile it for AVX2.
      if constexpr (kCoders == 1) {
        codeTile(stream, block, firstStep, 0);
      } else {
        crew.across(kCoders, [&](U32 index) { codeTile(stream, block, firstStep, index); });
      }
      if constexpr (Coder::kDecodes) exchange<Move::store>(crew, stream, block, firstStep);
    }
  }

  KOKKOS_FUNCTION Coder& coder(U32 index) { return coders_[index]; }

 private:
  static constexpr U32 kTileSteps = Crew::kTileSteps;
  using State = typename Stream::template State<Crew::kWidth>;

  enum class Move { load, known, store };

  KOKKOS_FORCEINLINE_FUNCTION Entries entriesAt(U32 step, U32 lane) {
    return {tile_ + step * Crew::kStepStride + lane, kLanes};
  }

  /// Works on copies, which a GPU keeps in registers and which nothing aliases on a CPU.
  KOKKOS_FORCEINLINE_FUNCTION void codeTile(const Stream& stream, const Block& block, U32 firstStep, U32 index) {
    Coder coder = coders_[index];
    State state = states_[index];
    const U32 firstLane = index * Crew::kWidth;
    const U32 steps = lesser(block.steps() - firstStep, U32{kTileSteps});
    for (U32 at = 0; at < steps; ++at) {
      const U32 active = block.activeLanes(firstStep + at, firstLane, Crew::kWidth);
      if (active == 0) break;
      // The lanes are more streams than a CPU's prefetcher follows, so two steps fetch what one lane needs next.
      if constexpr (Stream::kSegmented && Crew::kWidth == kLanes) {
        if (at / 2 < active) stream.prefetch(nextTileOf(block, firstStep, at / 2), segments_[at / 2], at % 2);
      }
      coder.beginStep(firstStep + at, active);
      stream.code(state, coder, entriesAt(at, firstLane));
    }
    coders_[index] = coder;
    states_[index] = state;
  }

  KOKKOS_FORCEINLINE_FUNCTION static std::size_t nextTileOf(const Block& block, U32 firstStep, U32 lane) {
    return lesser(block.laneBegin(lane) + firstStep + (Coder::kDecodes ? 0 : kTileSteps),
                  block.first + block.count - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void findSegments(const Crew& crew, const Stream& stream, const Block& block,
                                                U32 firstStep) {
    if constexpr (Stream::kSegmented) {
      crew.across(block.lanesAt(firstStep), [&](U32 lane) {
        const U32 index = block.laneBegin(lane) + firstStep;
        segments_[lane] = firstStep == 0 ? stream.segments.holding(index) : segmentFrom(stream, segments_[lane], index);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static U32 segmentFrom(const Stream& stream, U32 segment, U32 index) {
    while (stream.segments.starts[segment + 1] <= index) ++segment;
    return segment;
  }

  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION static void move(const Stream& stream, const EntryPlace& place, const Planes& planes,
                                               std::size_t at) {
    if constexpr (kMove == Move::load) planes.set(at, stream.load(place));
    if constexpr (kMove == Move::known) planes.setTag(at, stream.known(place));
    if constexpr (kMove == Move::store) stream.store(place, planes[at]);
  }

  /// Moves a lane's entries from `begin` to `end`, which `planes` holds from its start.
  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION void moveRun(const Stream& stream, U32 lane, U32 begin, U32 end,
                                           const Planes& planes) const {
    if constexpr (Stream::kSegmented) {
      U32 segment = segments_[lane];
      for (U32 index = begin; index < end;) {
        segment = segmentFrom(stream, segment, index);
        const U32 start = stream.segments.starts[segment];
        const U32 stop = lesser(end, stream.segments.starts[segment + 1]);
        if (index == start) {
          move<kMove>(stream, {index, segment, 0, true}, planes, index - begin);
          ++index;
        }
        if constexpr (Crew::kWidth == 1) {
          if (index < stop) move<kMove>(stream, {index, segment, index - start, false}, planes, 0);
        } else {
          inWholeVectors(index, stop, [&](std::size_t at) {
            move<kMove>(stream, {at, segment, static_cast<U32>(at) - start, false}, planes, at - begin);
          });
        }
        index = stop;
      }
    } else {
      for (U32 index = begin; index < end; ++index) move<kMove>(stream, {index, 0, 0, false}, planes, index - begin);
    }
  }

  /// A team takes the entries of a lane side by side.
  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION void exchange(const TeamCrew& crew, const Stream& stream, const Block& block,
                                            U32 firstStep) {
    crew.across(block.lanesAt(firstStep) * kTileSteps, [&](U32 entry) {
      const U32 lane = entry / kTileSteps;
      const U32 index = block.laneBegin(lane) + firstStep + entry % kTileSteps;
      moveRun<kMove>(stream, lane, index, lesser(index + 1, block.laneEnd(lane)), entriesAt(entry % kTileSteps, lane));
    });
  }

  /// One thread takes them in vectors, and transposes four lanes at a time.
  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION void exchange(const SoloCrew& /*crew*/, const Stream& stream, const Block& block,
                                            U32 firstStep) {
    constexpr std::size_t kPlane = 4 * kTileSteps;
    alignas(64) U32 runs[4 * kPlane] = {};
    const U32 lanes = block.lanesAt(firstStep);
    for (U32 firstLane = 0; firstLane < lanes; firstLane += 4) {
      for (U32 plane = 0; kMove == Move::store && plane < 4; ++plane) {
        transposeWords(tile_ + plane * kLanes + firstLane, Crew::kStepStride, runs + plane * kPlane, kTileSteps,
                       kTileSteps, 4);
      }
      for (U32 lane = firstLane; lane < lesser(firstLane + 4, lanes); ++lane) {
        const U32 begin = block.laneBegin(lane) + firstStep;
        moveRun<kMove>(stream, lane, begin, lesser(begin + kTileSteps, block.laneEnd(lane)),
                       {runs + lane % 4 * kTileSteps, kPlane});
      }
      for (U32 plane = kMove == Move::known ? 3 : 0; kMove != Move::store && plane < 4; ++plane) {
        transposeWords(runs + plane * kPlane, kTileSteps, tile_ + plane * kLanes + firstLane, Crew::kStepStride, 4,
                       kTileSteps);
      }
    }
  }

  U32 tile_[kTileSteps * Crew::kStepStride];
  State states_[kCoders];
  Coder coders_[kCoders];
  U32 segments_[kLanes];
};

}  // namespace tpczip::detail::ans
