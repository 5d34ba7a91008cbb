#include "ans/block_decoding.hpp"

#include "ans/blocks.hpp"
#include "ans/streams.hpp"

namespace tpczip::detail::ans {
namespace {

/// Four bytes at any address. With a 32-bit offset that has a sign, a vector of these is one gather.
KOKKOS_FORCEINLINE_FUNCTION U32 wordAt(const U8* bytes, I32 offset) {
  U32 word = 0;
  memcpy(&word, bytes + offset, sizeof(word));
  return word;
}

/// A lane's raw bits are read forward from its start, and its rANS words backward from its end.
template <U32 kLaneCount>
class LaneReader {
 public:
  static constexpr U32 kWidth = kLaneCount;
  static constexpr bool kDecodes = true;

  KOKKOS_FUNCTION void open(const Tables& tables, const U8* bytes, U32 size, U32 lanes, U32 firstLane) {
    tables_ = tables;
    bytes_ = bytes;
    size_ = size;
    U32 begin = 2 * lanes;
    for (U32 lane = 0; lane < firstLane + kWidth; ++lane) {
      const U32 length = lane < lanes ? 2 * (wordWithin(2 * lane) & 0xFFFF) : 0;
      if (lane >= firstLane) {
        const U32 stateAt = lesser(begin + greater(length, 4U) - 4, size);
        states_[lane - firstLane] = wordWithin(stateAt);
        codeAt_[lane - firstLane] = greater(stateAt, 2U) - 2;
        rawAt_[lane - firstLane] = 8 * begin;
      }
      begin += length;
    }
  }

  KOKKOS_FUNCTION void beginStep(U32 /*step*/, U32 /*activeLanes*/) {}

  template <Field kField, class ContextOf, class SymbolOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> symbol(const ContextOf& contextOf, const SymbolOf& /*symbolOf*/) {
    constexpr std::size_t kFirstTable = firstTable(kField);
    constexpr U32 kContexts = contextCount(kField);
    const U8* const slots = tables_.symbols + kFirstTable * kSlots;
    const U32* const ranges = tables_.ranges + kFirstTable * kAlphabet;
    const U8* const bytes = bytes_;
    const auto contexts = lanesOf<kWidth>([&](auto l) { return lesser<U32>(contextOf(l), kContexts - 1); });
    // Loops of their own let the look-ups of all lanes overlap.
    const auto symbols = lanesOf<kWidth>([&](auto l) {
      const auto slot = static_cast<I32>(contexts[l] * kSlots + states_[l] % kSlots);
      return kWidth == 1 ? U32{slots[slot]} : wordAt(slots, slot) & 0xFF;
    });
    const auto words = lanesOf<kWidth>([&](auto l) { return wordAt(bytes, static_cast<I32>(codeAt_[l])); });
    eachLane<kWidth>([&](auto l) {
      const U32 range = ranges[static_cast<I32>(contexts[l] * kAlphabet + symbols[l])];
      const U32 state = (range & 0xFFFF) * (states_[l] >> kProbabilityBits) + states_[l] % kSlots - (range >> 16);
      const U32 renewed = state << 16 | (words[l] & 0xFFFF);
      const U32 step = state < kLeastState ? 2 : 0;
      states_[l] = state < kLeastState ? renewed : state;
      codeAt_[l] = greater(codeAt_[l], 2U) - step;
    });
    return symbols;
  }

  template <Field kField, class CountOf, class ValueOf>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> bits(const CountOf& countOf, const ValueOf& /*valueOf*/) {
    Lanes<kWidth> lengths;
    U32 any = 0;
    for (U32 lane = 0; lane < kWidth; ++lane) any |= lengths[lane] = countOf(lane);
    if (any == 0) return {};
    return lanesOf<kWidth>([&](auto l) {
      const U32 at = rawAt_[l];
      rawAt_[l] = at + lengths[l];
      return lowBits(wordWithin(at / 8) >> (at % 8), lengths[l]);
    });
  }

 private:
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 wordWithin(U32 offset) const {
    return wordAt(bytes_, static_cast<I32>(lesser(offset, size_)));
  }

  Tables tables_;
  const U8* bytes_;
  U32 size_;
  Lanes<kWidth> states_;
  Lanes<kWidth> codeAt_;  ///< In bytes.
  Lanes<kWidth> rawAt_;   ///< In bits.
};

template <class Stream>
struct DecodeJob {
  template <class Crew>
  using Memory = BlockWalk<Crew, Stream, LaneReader>;

  Stream stream;
  CodedBlocks blocks;
  U32 firstBlock;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew, Memory<Crew>& walk, U32 /*worker*/, U32 index) const {
    constexpr U32 kMostWords = kLanes << 15;
    const Block block = Block::of(stream, index);
    const U8* const bytes = blocks.bytes + sizeof(U32) * blocks.words.starts[firstBlock + index];
    const U32 size = 4 * lesser(blocks.words.length(firstBlock + index), kMostWords);
    walk.run(crew, stream, block,
             [&](auto& coder, U32 firstLane) { coder.open(blocks.tables, bytes, size, block.lanes(), firstLane); });
  }
};

}  // namespace

template <class Stream>
U32 decodeBlocks(const Launcher& launcher, const CodedBlocks& blocks, U32 firstBlock, const Stream& stream) {
  const Stage stage = launcher.stage("ansDecode");
  forEachBlock(launcher, "tpczip::ans::decode", Block::countIn(stream), DecodeJob<Stream>{stream, blocks, firstBlock});
  return firstBlock + Block::countIn(stream);
}

template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const RowStream&);
template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const TrackStream&);
template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const AttachedStream&);
template U32 decodeBlocks(const Launcher&, const CodedBlocks&, U32, const UnattachedStream&);

}  // namespace tpczip::detail::ans
