#include "coders/method2/block_decoding.hpp"

#include "coders/method2/blocks.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

/// That a `host` worker has in hand at once. More would crowd each other out of its cache.
constexpr U32 kBlocksInTurn = 3;

/// The decoder's coder. It keeps each state in two halves, so that all its arithmetic has 16 bits.
template <class Shape>
class Reader : public CoderBase<Shape, true> {
 public:
  using V = typename Shape::Numbers;

  TPCZIP_LANE_FUNCTION Reader(const Shape& shape, const CodedBlocks& blocks, const IndexEntry& entry)
      : CoderBase<Shape, true>(shape, blocks.parameters),
        slots_(blocks.slots.data()),
        end_(blocks.words.data() + U64{entry.end} * kWordsInUnit),
        next_(end_ - entry.words + kLeastBlockWords),
        high_(shape.load(next_ - 2 * kLanes)),
        low_(shape.load(next_ - kLanes)) {}

  template <Field kField>
  TPCZIP_LANE_FUNCTION void ask(const Request<V>& request) {
    constexpr int kBits = FieldTables::of(kField).slotBits;
    indices_ = request.context << kBits | (low_ & ((1 << kBits) - 1));
  }

  /// Leaves the states to be filled up by `symbol`.
  template <Field kField>
  TPCZIP_LANE_FUNCTION void lookUp() {
    constexpr FieldTables kTables = FieldTables::of(kField);
    constexpr int kBits = kTables.slotBits;
    constexpr int kValueMask = (1 << SlotCode::kValueBits) - 1;
    static_assert(kTables.contexts << kBits <= 1 << 16 && kBits <= SlotCode::kValueBits);
    V first;
    V second;
    V::lookUp(slots_ + kTables.firstSlot, indices_, first, second);
    const V frequency = second & kValueMask;
    const Wide<V> quotient = Wide<V>{low_, high_} >> kBits;
    const Wide<V> product{quotient.low * frequency, highProduct(quotient.low, frequency) + quotient.high * frequency};
    const Wide<V> state = product + Wide<V>{first & kValueMask, 0};
    low_ = state.low;
    high_ = state.high;
    found_ = first >> SlotCode::kValueBits | second >> SlotCode::kValueBits << SlotCode::kSymbolBits;
  }

  template <Field kField>
  TPCZIP_LANE_FUNCTION V symbol() {
    const V found = found_;
    renew({low_, high_});
    const V escapes = found > int{kAlphabet} - 1;
    if (this->any(escapes)) [[unlikely]] {
      return select(escapes, bits<kField>(escapes & kByteBits, 0), found);
    }
    return found;
  }

  template <Field>
  TPCZIP_LANE_FUNCTION V bits(const V& counts, const V& /*wanted*/) {
    const V found = lowBits(low_, counts);
    renew({low_ >> counts | high_ << (kWordBits - counts), high_ >> counts});
    return found;
  }

  template <Prediction, class... Values>
  TPCZIP_LANE_FUNCTION static void observe(const Values&... /*values*/) {}

 private:
  TPCZIP_LANE_FUNCTION void renew(const Wide<V>& state) {
    const V isLow = state.high == 0;
    high_ = state.high | (state.low & isLow);
    low_ = state.low;
    next_ = lesser(next_ + this->shape_->takeWords(next_, isLow, low_), end_);
  }

  const U32* slots_;
  const U16* end_;
  const U16* next_;
  V high_;
  V low_;
  V indices_ = 0;
  V found_ = 0;
};

struct DecodeJob {
  struct OwnMemoryInTeam {};

  CodedBlocks blocks;
  U32 blocksInTask;
  U32 endOfFirst;  ///< Among the blocks of the index.
  U32 endOfSecond;

  [[nodiscard]] TPCZIP_LANE_FUNCTION Block blockAt(U32 entries, U32 firstBlock, U32 number) const {
    return blocks.chosen.size() == 0 ? Block::of(entries, number) : blocks.chosen(firstBlock + number);
  }

  template <class Shape, class Stream>
  TPCZIP_LANE_FUNCTION void operator()(Shape& shape, const StreamTasks<Stream>& tasks, U32 task) const {
    decode(shape, tasks.stream, tasks.firstBlock, task * blocksInTask,
           std::make_integer_sequence<U32, Shape::kMostBlocks>());
  }

  template <class Shape, class Stream, U32... kTurn>
  TPCZIP_LANE_FUNCTION void decode(Shape& shape, const Stream& stream, U32 firstBlock, U32 first,
                                   std::integer_sequence<U32, kTurn...> /*turns*/) const {
    const U32 end = firstBlock < endOfFirst ? endOfFirst : endOfSecond;
    const U32 count = sizeof...(kTurn) == 1 ? 1 : lesser(blocksInTask, end - firstBlock - first);
    Walker<Stream, Reader<Shape>> walkers[] = {{blockAt(stream.count(), firstBlock, first + kTurn % count),
                                                {shape, blocks, blocks.index(firstBlock + first + kTurn % count)}}...};
    for (U32 at = 0; at < count; ++at) walkers[at].model.start(walkers[at].coder, stream, walkers[at].block);
    walk<sizeof...(kTurn)>(shape, stream, walkers, count, 0, walkers[0].block.steps);
  }
};

}  // namespace

template <class First, class Second>
void decodeBlocks(const Context& context, const CodedBlocks& blocks, U32 firstBlock, const First& first,
                  const Second& second) {
  const TimedRegion region = context.region("ansDecode");
  const bool takesAll = blocks.chosen.size() == 0;
  const U32 inFirst = takesAll ? Block::countFor(first.count()) : blocks.chosenOfFirst;
  const U32 inSecond = takesAll ? Block::countFor(second.count()) : lengthOf(blocks.chosen) - inFirst;
  const auto tasksWith = [&](U32 each) { return divideUp(inFirst, each) + divideUp(inSecond, each); };
  // As few rounds of tasks as it takes, with the blocks spread evenly over them.
  const U32 most = blockKernelsFor(context.kernels()) == Kernels::host ? kBlocksInTurn : 1;
  const U32 rounds = divideUp(tasksWith(most), context.workers());
  U32 blocksInTask = 1;
  while (tasksWith(blocksInTask) > rounds * context.workers()) ++blocksInTask;
  const TaskList<First, Second> tasks{{first, firstBlock, divideUp(inFirst, blocksInTask)},
                                      {{second, firstBlock + inFirst, divideUp(inSecond, blocksInTask)}}};
  forEachBlock<kBlocksInTurn>(context, "tpczip::ans::decode", tasks, {},
                              DecodeJob{blocks, blocksInTask, firstBlock + inFirst, firstBlock + inFirst + inSecond});
}

template void decodeBlocks(const Context&, const CodedBlocks&, U32, const RowStream&, const TrackStream&);
template void decodeBlocks(const Context&, const CodedBlocks&, U32, const AttachedStream&, const UnattachedStream&);

}  // namespace tpczip::detail::ans::method2
