#include "ans/block_decoding.hpp"

#include "ans/block_walk.hpp"
#include "ans/lane_reader.hpp"
#include "ans/streams.hpp"

namespace tpczip::detail::ans {
namespace {

template <class Stream>
struct DecodeJob {
  template <class Crew>
  using Memory = BlockWalk<Crew, Stream, LaneReader>;

  Stream stream;
  CodedBlocks blocks;
  U32 firstBlock;
  Vectors vectors;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Memory<Crew>& walk, U32 /*worker*/, U32 index) const {
    constexpr U32 kMostWords = kLanes << 15;
    const Block block = Block::of(stream, index);
    const U8* const bytes = blocks.bytes + sizeof(U32) * blocks.words.starts[firstBlock + index];
    const U32 size = 4 * lesser(blocks.words.length(firstBlock + index), kMostWords);
    walk.run(crew, stream, block, block.steps(), [&](auto& coder, U32 firstLane) {
      coder.open(blocks.tables, bytes, size, block.lanes(), firstLane, vectors);
    });
  }
};

}  // namespace

template <class Stream>
U32 decodeBlocks(const Launcher& launcher, const CodedBlocks& blocks, U32 firstBlock, const Stream& stream) {
  const Stage stage = launcher.stage("ansDecode");
  forEachBlock(launcher, "tpczip::ans::decode", Block::countIn(stream),
               DecodeJob<Stream>{stream, blocks, firstBlock, widestVectors()});
  return firstBlock + Block::countIn(stream);
}

template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const RowStream&);
template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const TrackStream&);
template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const AttachedStream&);
template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const UnattachedStream&);

}  // namespace tpczip::detail::ans
