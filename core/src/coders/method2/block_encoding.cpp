#include "coders/method2/block_encoding.hpp"

#include "coders/method2/blocks.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

/// A symbol, or some raw bits, in every lane.
struct Note {
  U16 firstContext;
  U8 slotBits;  ///< 0 for raw bits.
  Field field;
};

/// The notes of some steps, which rANS then takes in reverse. A symbol has its index in its field's tables, and raw
/// bits have their value and their number. A lane's start counts as a step.
template <class V, U32 kSteps>
struct Draft {
  V numbers[(kSteps + 1) * 20];
  Note notes[(kSteps + 1) * 14];
};

/// The encoder's coder.
template <class Shape>
class Drafter : public CoderBase<Shape, false> {
 public:
  using V = typename Shape::Numbers;

  V* numbers;
  Note* notes;

  /// `observations` is null, or points into the first row.
  TPCZIP_LANE_FUNCTION Drafter(const Shape& shape, const Parameters& parameters, Draft<V, Shape::kDraftSteps>& draft,
                               U16* observations)
      : CoderBase<Shape, false>(shape, parameters),
        numbers(draft.numbers),
        notes(draft.notes),
        nextObservations_(observations) {}

  TPCZIP_LANE_FUNCTION void beginStep(U16* entries) {
    CoderBase<Shape, false>::beginStep(entries);
    observations_ = nextObservations_;
    nextObservations_ += observations_ == nullptr ? 0 : kLanes;
  }

  template <Field kField>
  TPCZIP_LANE_FUNCTION void ask(const Request<V>& request) {
    constexpr FieldTables kTables = FieldTables::of(kField);
    static_assert(kTables.contexts * kContextStride <= 1 << 16);
    *numbers++ = request.context * kContextStride + request.wanted;
    *notes++ = {static_cast<U16>(kTables.firstContext), static_cast<U8>(kTables.slotBits), kField};
    symbol_ = request.wanted;
  }

  template <Field>
  [[nodiscard]] TPCZIP_LANE_FUNCTION V symbol() const {
    return symbol_;
  }

  template <Field kField>
  TPCZIP_LANE_FUNCTION V bits(const V& counts, const V& wanted) {
    const V value = lowBits(wanted, counts);
    *numbers++ = value;
    *numbers++ = counts;
    *notes++ = {0, 0, kField};
    return value;
  }

  template <Prediction kWhich, class... Features>
  TPCZIP_LANE_FUNCTION void observe(const V& counts, const V& target, const Features&... features) const {
    static_assert(sizeof...(Features) + 2 <= kMostRowsOfPrediction);
    if (observations_ == nullptr) [[likely]] {
      return;
    }
    constexpr U32 kFirstRow = Observations::firstRowOf(static_cast<U32>(kWhich));
    U16* row = observations_ + kFirstRow * Observations::kStride;
    this->shape_->store(row, counts);
    (this->shape_->store(row += Observations::kStride, counts & observed(features)), ...);
    this->shape_->store(row + Observations::kStride, counts & observed(target));
  }

 private:
  TPCZIP_LANE_FUNCTION static V observed(const V& value) {
    return signedShift(value + (1 << (Observations::kDroppedBits - 1)), Observations::kDroppedBits);
  }

  U16* nextObservations_;
  U16* observations_ = nullptr;
  V symbol_ = 0;
};

/// Writes a block's words backward from the end of its place. If that is too small, it only counts them.
template <class Shape>
class BlockWriter {
 public:
  using V = typename Shape::Numbers;

  TPCZIP_LANE_FUNCTION BlockWriter(const Shape& shape, UnmanagedView<U16> place)
      : encoder_(shape.encoder()),
        limit_(place.data() + kStagingMargin - 8),
        end_(place.data() + place.size()),
        cursor_(end_) {}

  /// Takes the notes before `note`, down to `first`.
  TPCZIP_LANE_FUNCTION void write(const SymbolCode* codes, const Note* first, const Note* note, const V* numbers,
                                  U32* wordsByField) {
    // Copies, which no store of a word can alias.
    auto encoder = encoder_;
    U16* cursor = cursor_;
    const U16* const limit = limit_;
    while (note-- != first) {
      if (cursor < limit) [[unlikely]] {
        cursor = dropWords(cursor);
      }
      const U16* const before = cursor;
      const Note own = *note;
      if (own.slotBits == 0) {
        numbers -= 2;
        encoder.putBits(numbers[0], numbers[1], cursor);
      } else {
        encoder.put(codes + own.firstContext * kContextStride, *--numbers, own.slotBits, cursor);
      }
      wordsByField[own.field] += static_cast<U32>(before - cursor);
    }
    encoder_ = encoder;
    cursor_ = cursor;
  }

  /// Gives the number of words.
  TPCZIP_LANE_FUNCTION U32 finish() {
    if (cursor_ < limit_) cursor_ = dropWords(cursor_);
    encoder_.flush(cursor_);
    return dropped_ + static_cast<U32>(end_ - cursor_);
  }

 private:
  TPCZIP_LANE_FUNCTION U16* dropWords(const U16* cursor) {
    dropped_ += static_cast<U32>(end_ - cursor);
    return end_;
  }

  typename Shape::Encoder encoder_;
  U16* limit_;
  U16* end_;
  U16* cursor_;
  U32 dropped_ = 0;
};

/// The blocks that a pass visits are spread evenly over the stream.
struct Sample {
  U32 blocks;
  U32 steps;

  static Sample of(const BlockEncoding& encoding, U32 blocks) {
    if (encoding.pass == Pass::encode || blocks == 0) return {blocks, kLaneLength};
    if (encoding.pass == Pass::observe) {
      const U32 taken = lesser(std::bit_floor(blocks), 8U);
      return {taken, encoding.observedSteps / taken};
    }
    // Larger frames repay better tables, but only up to a point.
    constexpr U32 kLeastSteps = 4096;
    const U32 taken = lesser(blocks, 96U);
    return {taken, lesser(divideUp(greater(kLeastSteps / taken, 128U), 64U) * 64, kLaneLength)};
  }
};

template <class Stream>
struct EncodeJob : BlockEncoding {
  Stream stream;
  U32 firstBlock;
  Sample sample;

  /// If a draft holds only a part of the lanes, the model runs forward over all parts, and keeps its state at the start
  /// of each. Then it drafts each part again, from the last to the first.
  template <class Shape>
  TPCZIP_LANE_FUNCTION void operator()(Shape& shape, U32 task) const {
    using V = typename Shape::Numbers;
    using State = typename Stream::template Model<Drafter<Shape>>;
    constexpr U32 kPartSteps = Shape::kDraftSteps;
    const Block block = Block::of(stream.count(), task * Block::countFor(stream.count()) / sample.blocks);
    const U32 steps = lesser(block.steps, sample.steps);
    const U32 parts = divideUp(steps, kPartSteps);
    typename Shape::template Local<Draft<V, kPartSteps>> draft(shape);
    State starts[kLaneLength / kPartSteps];
    State state;
    U32 words[kFields] = {};
    BlockWriter<Shape> writer(shape, placeOf(firstBlock + block.number));
    for (U32 turn = 0; turn < (pass == Pass::encode ? 2 * parts - 1 : parts); ++turn) {
      const U32 part = turn < parts ? turn : 2 * parts - 2 - turn;
      if constexpr (kPartSteps < kLaneLength) turn < parts ? starts[part] = state : state = starts[part];
      const U32 begin = part * kPartSteps;
      U16* const observed = pass == Pass::observe ? &observations((task * sample.steps + begin) * kLanes) : nullptr;
      Walker<Stream, Drafter<Shape>> walker{block, {shape, parameters, draft.value, observed}, state};
      if (part == 0) walker.model.start(walker.coder, stream, block);
      walk<1>(shape, stream, &walker, 1, begin, lesser(begin + kPartSteps, steps));
      state = walker.model;
      const Drafter<Shape>& drafter = walker.coder;
      if (pass == Pass::count) tally(shape, draft.value.notes, drafter.notes, draft.value.numbers);
      if (pass == Pass::encode && turn + 1 >= parts)
        writer.write(codes.data(), draft.value.notes, drafter.notes, drafter.numbers, words);
    }
    if (pass != Pass::encode) return;
    const U32 size = writer.finish();
    if (shape.isLeader()) report(block, size, words);
  }

  [[nodiscard]] KOKKOS_FUNCTION UnmanagedView<U16> placeOf(U32 block) const {
    if (pass != Pass::encode) return slice(observations, 0, kStagingMargin);
    return slice(staged, U64{stagingStarts(block)} * kWordsInUnit,
                 (stagingStarts(block + 1) - stagingStarts(block)) * kWordsInUnit);
  }

  template <class Shape, class V>
  TPCZIP_LANE_FUNCTION void tally(const Shape& shape, const Note* note, const Note* end, const V* numbers) const {
    U32* const counts = &histograms(shape.worker() % (lengthOf(histograms) / kTableEntries) * kTableEntries);
    for (; note != end; ++note) {
      if (note->slotBits != 0) shape.tally(counts + note->firstContext * kContextStride, *numbers);
      numbers += note->slotBits == 0 ? 2 : 1;
    }
  }

  KOKKOS_FUNCTION void report(const Block& block, U32 size, const U32* words) const {
    IndexEntry entry{0, 0, size, block.first, block.first + block.count - 1};
    if constexpr (Stream::kSegmented)
      entry = {0, 0, size, stream.segments.holding(entry.first), stream.segments.holding(entry.last)};
    index(firstBlock + block.number) = entry;
    for (U32 field = Stream::kFirstField; field <= Stream::kLastField; ++field)
      Kokkos::atomic_add(&wordsByField(field), U64{words[field]});
  }
};

}  // namespace

template <class Stream>
void encodeBlocks(const Context& context, const BlockEncoding& encoding, U32 firstBlock, const Stream& stream) {
  static_assert(sizeof(Draft<std::array<U16, kLanes>, kLaneLength>) + 128 <= kDraftBytes);
  const Sample sample = Sample::of(encoding, Block::countFor(stream.count()));
  forEachBlock<1>(context, "tpczip::ans::encode", sample.blocks, encoding.drafts,
                  EncodeJob<Stream>{encoding, stream, firstBlock, sample});
}

template void encodeBlocks(const Context&, const BlockEncoding&, U32, const RowStream&);
template void encodeBlocks(const Context&, const BlockEncoding&, U32, const TrackStream&);
template void encodeBlocks(const Context&, const BlockEncoding&, U32, const AttachedStream&);
template void encodeBlocks(const Context&, const BlockEncoding&, U32, const UnattachedStream&);

}  // namespace tpczip::detail::ans::method2
