#pragma once

#include "coders/ans/blocks.hpp"

namespace tpczip::detail::ans {

/// Takes a block through its stream's model. The columns are read and written along the lanes, where neighbours lie
/// side by side, and the model runs across them, so the entries pass through a tile in fast memory.
template <class Shape, class Stream, template <U32> class CoderOf>
class alignas(Shape::kAlignment) BlockWalk {
 public:
  using Coder = CoderOf<Shape::kWidth>;
  static constexpr U32 kCoders = kLanes / Shape::kWidth;

  /// Runs the first `steps` of each lane. `makeCoder(coder, firstLane)` sets up each coder.
  template <class MakeCoder>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Shape& shape, const Stream& shared, const Block& block, U32 steps,
                                       const MakeCoder& makeCoder) {
    const Stream stream = shared;
    // Lanes without entries run too, and must find defined values.
    if (block.count < kLanes * block.laneLength)
      shape.across(kTileSteps * Shape::kStepStride, [&](U32 at) { tile_[at] = 0; });
    shape.across(kCoders, [&](U32 index) {
      const U32 firstLane = index * Shape::kWidth;
      makeCoder(coders_[index], firstLane);
      coders_[index].beginStep(0, block.activeLanes(0, firstLane, Shape::kWidth));
      stream.start(states_[index], coders_[index], block.first / block.laneLength + firstLane);
    });
    for (U32 firstStep = 0; firstStep < steps; firstStep += kTileSteps) {
      findSegments(shape, stream, block, firstStep);
      if constexpr (Coder::kDecodes) {
        exchange<Move::known>(shape, stream, block, firstStep);
      } else {
        exchange<Move::load>(shape, stream, block, firstStep);
      }
      // A CPU's call stands outside any lambda: GCC would not inline one this large, and so not compile it for AVX2.
      if constexpr (kCoders == 1) {
        codeTile(stream, block, firstStep, 0);
      } else {
        shape.across(kCoders, [&](U32 index) { codeTile(stream, block, firstStep, index); });
      }
      if constexpr (Coder::kDecodes) exchange<Move::store>(shape, stream, block, firstStep);
    }
  }

  KOKKOS_FUNCTION Coder& coder(U32 index) { return coders_[index]; }

 private:
  static constexpr U32 kTileSteps = Shape::kTileSteps;
  using State = typename Stream::template State<Shape::kWidth>;

  enum class Move { load, known, store };

  KOKKOS_FORCEINLINE_FUNCTION Entries entriesAt(U32 step, U32 lane) {
    return {tile_ + step * Shape::kStepStride + lane, kLanes};
  }

  /// Works on copies, which a GPU keeps in registers and which nothing aliases on a CPU.
  KOKKOS_FORCEINLINE_FUNCTION void codeTile(const Stream& stream, const Block& block, U32 firstStep, U32 index) {
    Coder coder = coders_[index];
    State state = states_[index];
    const U32 firstLane = index * Shape::kWidth;
    const U32 steps = lesser(block.steps() - firstStep, U32{kTileSteps});
    for (U32 at = 0; at < steps; ++at) {
      const U32 active = block.activeLanes(firstStep + at, firstLane, Shape::kWidth);
      if (active == 0) break;
      // The lanes are more streams than a CPU's prefetcher follows, so two steps fetch what one lane needs next.
      if constexpr (Stream::kSegmented && Shape::kWidth == kLanes) {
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

  KOKKOS_FORCEINLINE_FUNCTION void findSegments(const Shape& shape, const Stream& stream, const Block& block,
                                                U32 firstStep) {
    if constexpr (Stream::kSegmented) {
      shape.across(block.lanesAt(firstStep), [&](U32 lane) {
        const U32 index = block.laneBegin(lane) + firstStep;
        segments_[lane] = firstStep == 0 ? stream.segments.holding(index) : segmentFrom(stream, segments_[lane], index);
      });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static U32 segmentFrom(const Stream& stream, U32 segment, U32 index) {
    while (stream.segments.starts(segment + 1) <= index) ++segment;
    return segment;
  }

  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION static void move(const Stream& stream, const EntryPlace& place, const RecordsSoA& records,
                                               std::size_t at) {
    if constexpr (kMove == Move::load) records.set(at, stream.load(place));
    if constexpr (kMove == Move::known) records.setTag(at, stream.known(place));
    if constexpr (kMove == Move::store) stream.store(place, records[at]);
  }

  /// Moves a lane's entries from `begin` to `end`, which `records` holds from its start.
  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION void moveRun(const Stream& stream, U32 lane, U32 begin, U32 end,
                                           const RecordsSoA& records) const {
    if constexpr (Stream::kSegmented) {
      U32 segment = segments_[lane];
      for (U32 index = begin; index < end;) {
        segment = segmentFrom(stream, segment, index);
        const U32 start = stream.segments.starts(segment);
        const U32 stop = lesser(end, stream.segments.starts(segment + 1));
        if (index == start) {
          move<kMove>(stream, {index, segment, 0, true}, records, index - begin);
          ++index;
        }
        if constexpr (Shape::kWidth == 1) {
          if (index < stop) move<kMove>(stream, {index, segment, index - start, false}, records, 0);
        } else {
          inWholeVectors(index, stop, [&](std::size_t at) {
            move<kMove>(stream, {at, segment, static_cast<U32>(at) - start, false}, records, at - begin);
          });
        }
        index = stop;
      }
    } else {
      for (U32 index = begin; index < end; ++index) move<kMove>(stream, {index, 0, 0, false}, records, index - begin);
    }
  }

  /// A team takes the entries of a lane side by side.
  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION void exchange(const TeamShape& shape, const Stream& stream, const Block& block,
                                            U32 firstStep) {
    shape.across(block.lanesAt(firstStep) * kTileSteps, [&](U32 entry) {
      const U32 lane = entry / kTileSteps;
      const U32 index = block.laneBegin(lane) + firstStep + entry % kTileSteps;
      moveRun<kMove>(stream, lane, index, lesser(index + 1, block.laneEnd(lane)), entriesAt(entry % kTileSteps, lane));
    });
  }

  /// One thread takes them in vectors, and transposes four lanes at a time.
  template <Move kMove>
  KOKKOS_FORCEINLINE_FUNCTION void exchange(const HostShape& /*shape*/, const Stream& stream, const Block& block,
                                            U32 firstStep) {
    constexpr std::size_t kWordStride = 4 * kTileSteps;
    alignas(64) U32 runs[4 * kWordStride] = {};
    const U32 lanes = block.lanesAt(firstStep);
    for (U32 firstLane = 0; firstLane < lanes; firstLane += 4) {
      for (U32 word = 0; kMove == Move::store && word < 4; ++word) {
        transposeWords(tile_ + word * kLanes + firstLane, Shape::kStepStride, runs + word * kWordStride, kTileSteps,
                       kTileSteps, 4);
      }
      for (U32 lane = firstLane; lane < lesser(firstLane + 4, lanes); ++lane) {
        const U32 begin = block.laneBegin(lane) + firstStep;
        moveRun<kMove>(stream, lane, begin, lesser(begin + kTileSteps, block.laneEnd(lane)),
                       {runs + lane % 4 * kTileSteps, kWordStride});
      }
      for (U32 word = kMove == Move::known ? 3 : 0; kMove != Move::store && word < 4; ++word) {
        transposeWords(runs + word * kWordStride, kTileSteps, tile_ + word * kLanes + firstLane, Shape::kStepStride, 4,
                       kTileSteps);
      }
    }
  }

  U32 tile_[kTileSteps * Shape::kStepStride];
  State states_[kCoders];
  Coder coders_[kCoders];
  U32 segments_[kLanes];
};

}  // namespace tpczip::detail::ans
