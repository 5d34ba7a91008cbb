#include "coders/ans/block_encoding.hpp"

#include "coders/ans/block_walk.hpp"
#include "coders/ans/lane_writer.hpp"

namespace tpczip::detail::ans {
namespace {

KOKKOS_INLINE_FUNCTION void copyWords(const HostShape& /*shape*/, U16* to, const void* from, U32 count) {
  memcpy(to, from, count * sizeof(U16));
}

KOKKOS_INLINE_FUNCTION void copyWords(const TeamShape& shape, U16* to, const void* from, U32 count) {
  acrossTeam(*shape.team, count,
             [&](U32 word) { memcpy(to + word, static_cast<const U16*>(from) + word, sizeof(U16)); });
}

struct Staging {
  UnmanagedView<U32> words;
  Scalar used;
  UnmanagedView<U32> places;
  UnmanagedView<U32> sizes;
  UnmanagedView<U64> bitsByField;
};

template <class Stream>
struct EncodeJob {
  template <class Shape>
  struct Memory {
    BlockWalk<Shape, Stream, LaneWriter> walk;
    LaneSizes sizes;
    U16* target;
  };

  Stream stream;
  UnmanagedView<const SymbolCode> codes;
  Vectors vectors;
  UnmanagedView<BlockDraft> drafts;
  Staging staging;
  U32 firstBlock;

  template <class Shape>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Shape& shape, Memory<Shape>& memory, U32 worker, U32 index) const {
    const Block block = Block::of(stream, index);
    BlockDraft* const draft = &drafts(worker);
    memory.walk.run(shape, stream, block, block.steps(),
                    [&](auto& coder, U32 firstLane) { coder.template open<Stream>(draft, firstLane); });
    shape.across(kLanes / Shape::kWidth, [&](U32 coder) {
      memory.walk.coder(coder).template close<Stream>(block, codes.data(), vectors, memory.sizes,
                                                      staging.bitsByField.data());
    });
    shape.across(1, [&](U32) { memory.target = reserve(firstBlock + index, block.lanes(), memory.sizes); });
    if (memory.target == nullptr) return;
    U16* next = memory.target + block.lanes();
    for (U32 lane = 0; lane < block.lanes(); ++lane) {
      copyWords(shape, next, draft->raw + lane * BlockDraft::kMostRawWords, memory.sizes.raw[lane]);
      next += memory.sizes.raw[lane];
      copyWords(shape, next, draft->code + lane * BlockDraft::kMostCodeWords + RansEncoders<1>::kLead,
                memory.sizes.code[lane]);
      next += memory.sizes.code[lane];
    }
  }

  /// Takes room for the block and writes its lanes' sizes. Null if there is no room.
  [[nodiscard]] KOKKOS_FUNCTION U16* reserve(U32 block, U32 lanes, const LaneSizes& sizes) const {
    U32 halfWords = lanes;
    for (U32 lane = 0; lane < lanes; ++lane) halfWords += sizes.raw[lane] + sizes.code[lane];
    const U32 size = divideUp(halfWords, 2U);
    const U64 place = Kokkos::atomic_fetch_add(&staging.used(), U64{size});
    staging.sizes(block) = size;
    staging.places(block) = static_cast<U32>(place);
    if (place + size > staging.words.size()) return nullptr;
    auto* const target = reinterpret_cast<U16*>(&staging.words(place));
    target[2 * size - 1] = 0;
    for (U32 lane = 0; lane < lanes; ++lane) target[lane] = static_cast<U16>(sizes.raw[lane] + sizes.code[lane]);
    return target;
  }
};

}  // namespace

Scalar encodeBlocks(const Context& context, const Streams& streams, const EncodingScratch& scratch,
                    UnmanagedView<U32> staged) {
  const TimedRegion region = context.region("ansEncode");
  context.fill(scratch.bitsByField, 0);
  const Staging staging{staged, context.newScalar(), scratch.blockPlaces, scratch.blockSizes, scratch.bitsByField};
  U32 firstBlock = 0;
  streams.forEach([&]<class Stream>(const Stream& stream) {
    forEachBlock(context, "tpczip::ans::encode", Block::countIn(stream), scratch.workerMemory,
                 EncodeJob<Stream>{stream, scratch.codes, widestVectors(), scratch.drafts, staging, firstBlock});
    firstBlock += Block::countIn(stream);
  });
  return scanLengths(context, scratch.blockSizes, scratch.blockStarts);
}

void packBlocks(const Context& context, const EncodingScratch& scratch, UnmanagedView<const U32> staged,
                UnmanagedView<U32> words) {
  const Segments blocks{scratch.blockStarts, scratch.counts.blocks};
  const UnmanagedView<const U32> places = scratch.blockPlaces;
  forEachTeam(
      context, "tpczip::ans::packBlocks", blocks.count, {256}, KOKKOS_LAMBDA(const Team& team) {
        const U32 size = blocks.length(team.league_rank());
        const auto from = slice(staged, places(team.league_rank()), size);
        const auto to = slice(words, blocks.starts(team.league_rank()), size);
        if (team.team_size() == 1) {
          memcpy(to.data(), from.data(), size * sizeof(U32));
        } else {
          acrossTeam(team, size, [&](U32 word) { to(word) = from(word); });
        }
      });
}

}  // namespace tpczip::detail::ans
