#include "coders/ans/block_decoding.hpp"

#include "coders/ans/block_walk.hpp"
#include "coders/ans/lane_reader.hpp"
#include "coders/ans/streams.hpp"

namespace tpczip::detail::ans {
namespace {

template <class Stream>
struct DecodeJob {
  template <class Shape>
  using Memory = BlockWalk<Shape, Stream, LaneReader>;

  Stream stream;
  CodedBlocks blocks;
  U32 firstBlock;
  Vectors vectors;

  template <class Shape>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Shape& shape, Memory<Shape>& walk, U32 /*worker*/,
                                              U32 index) const {
    constexpr U32 kMostWords = kLanes << 15;
    const Block block = Block::of(stream, index);
    const U8* const bytes = &blocks.bytes(sizeof(U32) * blocks.words.starts(firstBlock + index));
    const U32 size = 4 * lesser(blocks.words.length(firstBlock + index), kMostWords);
    walk.run(shape, stream, block, block.steps(), [&](auto& coder, U32 firstLane) {
      coder.open(blocks.tables.data(), bytes, size, block.lanes(), firstLane, vectors);
    });
  }
};

}  // namespace

template <class Stream>
U32 decodeBlocks(const Context& context, const CodedBlocks& blocks, U32 firstBlock, const Stream& stream) {
  const TimedRegion region = context.region("ansDecode");
  forEachBlock(context, "tpczip::ans::decode", Block::countIn(stream), blocks.workerMemory,
               DecodeJob<Stream>{stream, blocks, firstBlock, widestVectors()});
  return firstBlock + Block::countIn(stream);
}

template U32 decodeBlocks(const Context&, const CodedBlocks&, U32, const RowStream&);
template U32 decodeBlocks(const Context&, const CodedBlocks&, U32, const TrackStream&);
template U32 decodeBlocks(const Context&, const CodedBlocks&, U32, const AttachedStream&);
template U32 decodeBlocks(const Context&, const CodedBlocks&, U32, const UnattachedStream&);

}  // namespace tpczip::detail::ans
