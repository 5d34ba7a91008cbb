#include "ans/block_encoding.hpp"

#include "ans/block_walk.hpp"
#include "ans/lane_writer.hpp"

namespace tpczip::detail::ans {
namespace {

KOKKOS_INLINE_FUNCTION void copyWords(const SoloCrew& /*crew*/, U16* to, const void* from, U32 count) {
  memcpy(to, from, count * sizeof(U16));
}

KOKKOS_INLINE_FUNCTION void copyWords(const TeamCrew& crew, U16* to, const void* from, U32 count) {
  acrossTeam(*crew.team, count,
             [&](U32 word) { memcpy(to + word, static_cast<const U16*>(from) + word, sizeof(U16)); });
}

struct Staging {
  U32* words;
  U64 capacity;
  U64* used;
  U32* places;
  U32* sizes;
  U64* bitsByField;
};

template <class Stream>
struct EncodeJob {
  template <class Crew>
  struct Memory {
    BlockWalk<Crew, Stream, LaneWriter> walk;
    LaneSizes sizes;
    U16* target;
  };

  Stream stream;
  const SymbolCode* codes;
  Vectors vectors;
  BlockDraft* drafts;
  Staging staging;
  U32 firstBlock;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Memory<Crew>& memory, U32 worker, U32 index) const {
    const Block block = Block::of(stream, index);
    BlockDraft* const draft = drafts + worker;
    memory.walk.run(crew, stream, block, block.steps(),
                    [&](auto& coder, U32 firstLane) { coder.template open<Stream>(draft, firstLane); });
    crew.across(kLanes / Crew::kWidth, [&](U32 coder) {
      memory.walk.coder(coder).template close<Stream>(block, codes, vectors, memory.sizes, staging.bitsByField);
    });
    crew.across(1, [&](U32) { memory.target = reserve(firstBlock + index, block.lanes(), memory.sizes); });
    if (memory.target == nullptr) return;
    U16* next = memory.target + block.lanes();
    for (U32 lane = 0; lane < block.lanes(); ++lane) {
      copyWords(crew, next, draft->raw + lane * BlockDraft::kMostRawWords, memory.sizes.raw[lane]);
      next += memory.sizes.raw[lane];
      copyWords(crew, next, draft->code + lane * BlockDraft::kMostCodeWords + RansEncoders<1>::kLead,
                memory.sizes.code[lane]);
      next += memory.sizes.code[lane];
    }
  }

  /// Takes room for the block and writes its lanes' sizes. Null if there is no room.
  [[nodiscard]] KOKKOS_FUNCTION U16* reserve(U32 block, U32 lanes, const LaneSizes& sizes) const {
    U32 halfWords = lanes;
    for (U32 lane = 0; lane < lanes; ++lane) halfWords += sizes.raw[lane] + sizes.code[lane];
    const U32 size = divideUp(halfWords, 2U);
    const U64 place = Kokkos::atomic_fetch_add(staging.used, U64{size});
    staging.sizes[block] = size;
    staging.places[block] = static_cast<U32>(place);
    if (place + size > staging.capacity) return nullptr;
    auto* const target = reinterpret_cast<U16*>(staging.words + place);
    target[2 * size - 1] = 0;
    for (U32 lane = 0; lane < lanes; ++lane) target[lane] = static_cast<U16>(sizes.raw[lane] + sizes.code[lane]);
    return target;
  }
};

}  // namespace

StagedBlocks encodeBlocks(const Launcher& launcher, const Streams& streams, const SymbolCode* codes, U64 mostWords) {
  const Stage stage = launcher.stage("ansEncode");
  U32 blocks = 0;
  U32 workers = 0;
  streams.forEach([&](const auto& stream) {
    blocks += Block::countIn(stream);
    workers = greater(workers, blockWorkers(launcher, Block::countIn(stream)));
  });

  auto* const drafts = launcher.scratch<BlockDraft>("blockDrafts", workers);
  const Staging staging{
      launcher.scratch<U32>(kLargeScratch, mostWords), mostWords,
      launcher.zeroedScratch<U64>("stagedWords", 1),   launcher.scratch<U32>("blockPlaces", blocks),
      launcher.scratch<U32>("blockSizes", blocks),     launcher.zeroedScratch<U64>("bitsByField", kFields)};
  U32 firstBlock = 0;
  streams.forEach([&]<class Stream>(const Stream& stream) {
    forEachBlock(launcher, "tpczip::ans::encode", Block::countIn(stream),
                 EncodeJob<Stream>{stream, codes, widestVectors(), drafts, staging, firstBlock});
    firstBlock += Block::countIn(stream);
  });
  return {staging.words, staging.places, staging.sizes, segmentsOf(launcher, "blockStarts", staging.sizes, blocks),
          staging.bitsByField};
}

void packBlocks(const Launcher& launcher, const StagedBlocks& blocks, U32* words) {
  forEachTeam(
      launcher, "tpczip::ans::packBlocks", blocks.packed.count, {256}, KOKKOS_LAMBDA(const Team& team) {
        const U32* const from = blocks.words + blocks.places[team.league_rank()];
        U32* const to = words + blocks.packed.starts[team.league_rank()];
        const U32 size = blocks.sizes[team.league_rank()];
        if (team.team_size() == 1) {
          memcpy(to, from, size * sizeof(U32));
        } else {
          acrossTeam(team, size, [&](U32 word) { to[word] = from[word]; });
        }
      });
}

}  // namespace tpczip::detail::ans
