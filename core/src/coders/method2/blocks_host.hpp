#pragma once

#include "coders/method2/block.hpp"
#include "execution/loops.hpp"
#include "execution/vectors.hpp"

namespace tpczip::detail::ans::method2 {

/// The `host` shape: one thread codes a block in its vectors. The columns are read and written along the lanes, where
/// neighbours lie side by side, and the model runs across them, so the entries are transposed through a tile.
template <class W, U32 kTiles>
class HostShape {
 public:
  using Vectors = W;
  using Numbers = PackOf<W, kLanes>;
  static constexpr U32 kTileSteps = 64;
  static constexpr U32 kMostBlocks = kTiles;
  static constexpr U32 kDraftSteps = kLaneLength;
  static constexpr U32 kNotesAhead = 0;

  HostShape(U32 worker, U8* memory) : worker_(worker), memory_(memory) {}

  [[nodiscard]] U32 worker() const { return worker_; }
  [[nodiscard]] static U32 rank() { return 0; }
  static Numbers load(const U16* row) { return Numbers::from(row); }
  static void store(U16* row, const Numbers& numbers) { numbers.storeAt(row); }
  static bool any(const Numbers& mask) { return W::anyLane(mask.parts); }
  static U32 takeWords(const U16* words, const Numbers& mask, Numbers& to) {
    return W::take(words, mask.parts, to.parts);
  }
  template <class States, class Masks>
  static void putLowHalves(const States& states, const Masks& kept, U16*& cursor) {
    W::putLowHalves(states, kept, cursor);
  }

  /// For an object that is too large for the stack.
  [[nodiscard]] void* ownMemory() const { return memory_; }

  TPCZIP_LANE_FUNCTION static void tally(U32* counts, const Numbers& indices) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) ++counts[keptScalar(indices[lane])];
  }

  TPCZIP_LANE_FUNCTION U16* entries(U32 tile, U32 step) { return tiles_[tile].words[step][0]; }

  template <class Stream>
  TPCZIP_LANE_FUNCTION void seek(U32 tile, const Stream& stream, const Block& block, U32 step) {
    if constexpr (Stream::kSegmented) {
      for (U32 lane = 0; lane < kLanes; ++lane) {
        tiles_[tile].segments[lane] = stream.segments.holding(block.entryAt(lane, step));
        tiles_[tile].lastSegments[lane] = stream.segments.holding(block.laneEnd(lane));
      }
    }
  }

  /// The lanes are more streams than a CPU's prefetcher follows, so each step fetches some of a tile to come.
  template <class Stream>
  TPCZIP_LANE_FUNCTION void fetchAhead(U32 tile, const Stream& stream, const Block& block, U32 firstStep,
                                       U32 at) const {
    if constexpr (Stream::kSegmented) {
      const U32 lane = at / 2;
      stream.prefetch(block.entryAt(lane, firstStep) + kOverrun, tiles_[tile].segments[lane], at % 2);
    }
  }

  /// Moves a tile's entries, 16 lanes at a time.
  template <Move kMove, class Stream>
  TPCZIP_LANE_FUNCTION void exchange(U32 tile, const Stream& shared, const Block block, U32 firstStep) {
    const Stream stream = shared;  // No store can alias a copy.
    constexpr std::size_t kStepStride = kEntryWords * kLanes;
    for (U32 firstLane = 0; firstLane < kLanes; firstLane += 16) {
      for (U32 word = Stream::kSegmented ? 1 : 0; kMove == Move::store && word < Stream::kWords; ++word) {
        for (U32 piece = 0; piece < kTileSteps / 8; ++piece) {
          W::transposeSixteen(&tiles_[tile].words[piece / 2 * 16][word][firstLane + piece % 2 * 8], kStepStride,
                              &runs_[word][piece % 2 * 8][piece / 2 * 16], kRunLength);
        }
      }
      for (U32 lane = firstLane; lane < firstLane + 16; ++lane) moveRun<kMove>(tile, stream, block, lane, firstStep);
      for (U32 word = 0; kMove != Move::store && word < kMovedWords<kMove, Stream>; ++word) {
        for (U32 step = 0; step < kTileSteps; step += 8)
          W::transposeSixteen(&runs_[word][0][step], kRunLength, &tiles_[tile].words[step][word][firstLane],
                              kStepStride);
      }
    }
  }

 private:
  static constexpr U32 kOverrun = kLanes;
  static constexpr U32 kRunLength = kTileSteps + kOverrun;
  static constexpr std::size_t kWordStride = 16 * kRunLength;

  template <Move kMove, class Stream>
  TPCZIP_LANE_FUNCTION void moveRun(U32 tile, const Stream& stream, const Block& block, U32 lane, U32 firstStep) {
    const U32 begin = block.entryAt(lane, firstStep);
    const U32 end = lesser(begin + kTileSteps, block.laneEnd(lane));
    U16* const run = runs_[0][lane % 16];
    if constexpr (Stream::kSegmented) {
      U32 segment = begin < end ? segmentFrom(stream, tiles_[tile].segments[lane], begin) : tiles_[tile].segments[lane];
      // Whole vectors may run past a segment's end: a store where what follows in this lane will overwrite it, and a
      // load anywhere in the columns. Each later segment may have an entry less in some columns.
      const bool mayOverrun = kMove == Move::store
                                  ? end + kOverrun + (tiles_[tile].lastSegments[lane] - segment) < block.laneEnd(lane)
                                  : end + kOverrun + U64{stream.segments.count - segment} < stream.count();
      for (U32 index = begin; index < end;) {
        segment = segmentFrom(stream, segment, index);
        if (index == stream.segments.starts(segment)) {
          moveEntries<kMove>(stream, {index, segment, true}, run + (index - begin), kWordStride);
          ++index;
        }
        const U32 stop = lesser(end, stream.segments.starts(segment + 1));
        if (mayOverrun || stop >= index + kLanes) {
          for (; index < stop; index += kLanes) {
            const std::size_t at = mayOverrun ? index : lesser(index, stop - kLanes);
            moveEntries<kMove, Numbers>(stream, {at, segment, false}, run + (at - begin), kWordStride);
          }
        } else {
          TPCZIP_UNROLL(1)
          for (; index < stop; ++index)
            moveEntries<kMove>(stream, {index, segment, false}, run + (index - begin), kWordStride);
        }
        index = stop;
      }
      if (kMove != Move::known) tiles_[tile].segments[lane] = segment;
    } else {
      for (U32 index = begin; index < end; ++index)
        moveEntries<kMove>(stream, {index, 0, false}, run + (index - begin), kWordStride);
    }
    if (kMove == Move::store || end - begin == kTileSteps) return;
    for (U32 word = 0; word < kMovedWords<kMove, Stream>; ++word)
      forExactly<kTileSteps>(0, [&](std::size_t at) { run[word * kWordStride + at] &= at < end - begin ? 0xFFFF : 0; });
  }

  struct Tile {
    alignas(64) U16 words[kTileSteps][kEntryWords][kLanes];
    U32 segments[kLanes];
    U32 lastSegments[kLanes];
  };

  Tile tiles_[kTiles];
  alignas(64) U16 runs_[kEntryWords][16][kRunLength] = {};
  U32 worker_;
  U8* memory_;
};

template <U32 kMostBlocks, class Job, class Tasks>
struct HostTask {
  const Job& job;
  const Tasks& tasks;
  U32 worker;
  U32 task;
  U8* memory;

  template <class W>
  TPCZIP_LANE_FUNCTION void operator()(W /*vectors*/) const {
    HostShape<W, kMostBlocks> shape(worker, memory);
    const Job localJob = job;
    const Tasks localTasks = tasks;
    localJob(shape, localTasks, task);
  }
};

template <U32 kMostBlocks, class List, class Job>
void forEachBlockOnHost(const Context& context, const char* label, const List& list, UnmanagedView<U8> workerMemory,
                        const Job& job) {
  const int bits = widestVectorBits();
  const std::size_t bytes = workerMemory.size() / lesser(context.workers(), greater(list.count(), 1U)) / 64 * 64;
  forEachPlainTask(context, label, list.count(), [=](U32 worker, U32 number) {
    U8* const memory = slice(workerMemory, worker * bytes, bytes).data();
    list.find(number, [&]<class Tasks>(const Tasks& tasks, U32 task) {
      withVectors(bits, HostTask<kMostBlocks, Job, Tasks>{job, tasks, worker, task, memory});
    });
  });
}

}  // namespace tpczip::detail::ans::method2
