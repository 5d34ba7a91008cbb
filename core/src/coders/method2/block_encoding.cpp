#include "coders/method2/block_encoding.hpp"

#include "coders/method2/blocks.hpp"
#include "coders/method2/lane_encoder.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

/// A symbol, or some raw bits, in every lane.
struct alignas(4) Note {
  U16 firstContext;
  U8 slotBits;  ///< 0 for raw bits.
  Field field;

  [[nodiscard]] TPCZIP_LANE_FUNCTION U32 numbers() const { return 1 + static_cast<U32>(slotBits == 0); }
};

/// rANS writes in reverse, so the encoder first notes what some steps code. A symbol has its index in its field's
/// tables, and raw bits have their value and their number. A lane's start counts as a step.
template <class V, U32 kSteps>
struct Draft {
  V numbers[(kSteps + 1) * kMostNumbersInStep];
  Note notes[(kSteps + 1) * kMostNotesInStep];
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

/// The words that each field of a block has taken. A thread that has one lane counts one field, in a register.
template <class Shape>
class WordsByField {
 public:
  TPCZIP_LANE_FUNCTION explicit WordsByField(const Shape& shape) : rank_(shape.rank()) {}

  TPCZIP_LANE_FUNCTION void add(U32 field, U32 words) {
    if constexpr (kByLane) {
      words_[0] += field == rank_ ? words : 0;
    } else {
      words_[field] += words;
    }
  }

  TPCZIP_LANE_FUNCTION void addTo(UnmanagedView<U64> totals) const {
    if (!kByLane && rank_ != 0) return;
    for (U32 at = 0; at < kOwnFields; ++at) {
      if (words_[at] != 0) Kokkos::atomic_add(&totals(rank_ + at), U64{words_[at]});
    }
  }

 private:
  static_assert(kFields <= kLanes);
  static constexpr bool kByLane = std::is_same_v<typename Shape::Numbers, Single>;
  static constexpr U32 kOwnFields = kByLane ? 1 : kFields;

  U32 rank_;
  U32 words_[kOwnFields] = {};
};

/// Writes a block's words backward from the end of its place. If that is too small, it only counts them.
template <class Shape>
class BlockWriter {
 public:
  using V = typename Shape::Numbers;
  using Codes = typename LaneEncoder<Shape>::Codes;

  TPCZIP_LANE_FUNCTION BlockWriter(const Shape& shape, UnmanagedView<U16> place)
      : shape_(&shape),
        encoder_(shape),
        limit_(place.data() + kStagingMargin - 8),
        end_(place.data() + place.size()),
        cursor_(end_) {}

  /// Takes the notes before `note`, down to `first`.
  TPCZIP_LANE_FUNCTION void write(const SymbolCode* codes, const Note* first, const Note* note, const V* numbers,
                                  WordsByField<Shape>& words) {
    // Copies, which no store of a word can alias.
    auto encoder = encoder_;
    U16* cursor = cursor_;
    const U16* const limit = limit_;
    const auto writeOne = [&](const Note own, const V& values, const V& counts, const auto& putSymbols)
                              TPCZIP_INLINE_LAMBDA {
                                if (cursor < limit) [[unlikely]] {
                                  cursor = dropWords(cursor);
                                }
                                const U16* const before = cursor;
                                own.slotBits == 0 ? encoder.putBits(values, counts, cursor) : putSymbols();
                                words.add(own.field, static_cast<U32>(before - cursor));
                              };
    if constexpr (Shape::kNotesAhead == 0) {
      while (note-- != first) {
        const V& last = numbers[-1];
        numbers -= note->numbers();
        writeOne(*note, *numbers, last, [&] {
          Codes symbols;
          const bool escapes = encoder.fetch(codes + note->firstContext * kContextStride, last, symbols);
          encoder.put(symbols, escapes, note->slotBits, cursor);
        });
      }
    } else {
      while (note != first) {
        struct {
          Note note;
          V values, counts;
          Codes codes;
        } ahead[Shape::kNotesAhead];
        // On a GPU no branch parts the loads, so that all are in flight together. Past the first note, that one is
        // read again.
        bool escapes = false;
        const U32 count = lesser(static_cast<U32>(note - first), U32{Shape::kNotesAhead});
        TPCZIP_UNROLL_ON_GPU
        for (U32 at = 0; at < Shape::kNotesAhead; ++at) {
          const Note own = ahead[at].note = *(note - 1 - lesser(at, count - 1));
          numbers -= own.numbers() * static_cast<U32>(at < count);
          if (kOnGpu || own.slotBits == 0) {
            ahead[at].values = numbers[0];
            ahead[at].counts = numbers[own.numbers() - 1];
          }
          // Raw bits fetch the first code in vain.
          if (kOnGpu || own.slotBits != 0) {
            const V isSymbol = static_cast<int>(own.numbers()) - 2;
            const bool lacksOne =
                encoder.fetch(codes + own.firstContext * kContextStride, numbers[0] & isSymbol, ahead[at].codes);
            escapes |= lacksOne & (own.slotBits != 0);
          }
        }
        note -= count;
        const bool mayEscape = shape_->ballot(escapes ? 1 : 0) != 0;
        TPCZIP_UNROLL_ON_GPU
        for (U32 at = 0; at < Shape::kNotesAhead; ++at) {
          const auto putSymbols = [&]() TPCZIP_INLINE_LAMBDA {
            encoder.put(ahead[at].codes, mayEscape, ahead[at].note.slotBits, cursor);
          };
          if (at < count) writeOne(ahead[at].note, ahead[at].values, ahead[at].counts, putSymbols);
        }
      }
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

  const Shape* shape_;
  LaneEncoder<Shape> encoder_;
  U16* limit_;
  U16* end_;
  U16* cursor_;
  U32 dropped_ = 0;
};

/// The blocks that a pass visits are spread evenly over the stream.
template <class Stream>
StreamTasks<Stream> sampleOf(const BlockEncoding& encoding, U32 firstBlock, const Stream& stream) {
  const U32 blocks = Block::countFor(stream.count());
  if (encoding.pass == Pass::encode || blocks == 0) return {stream, firstBlock, blocks};
  if (encoding.pass == Pass::observe) {
    constexpr U32 kMostObserved = 8;
    const U32 taken = lesser(std::bit_floor(blocks), kMostObserved);
    // Only the models of clusters have weights.
    return {stream, firstBlock, Stream::kSegmented ? taken : 0, encoding.observedSteps / taken};
  }
  // Larger frames repay better tables, but only up to a point.
  constexpr U32 kLeastSteps = 4096;
  constexpr U32 kMostCounted = 96;
  const U32 taken = lesser(blocks, kMostCounted);
  return {stream, firstBlock, taken, lesser(divideUp(greater(kLeastSteps / taken, 128U), 64U) * 64, kLaneLength)};
}

struct EncodeJob : BlockEncoding {
  using OwnMemoryInTeam = Draft<TeamShape::Numbers, TeamShape::kDraftSteps>;

  /// If a draft holds only a part of the lanes, the model runs forward over all parts, and keeps its state at the start
  /// of each. Then it drafts each part again, from the last to the first.
  template <class Shape, class Stream>
  TPCZIP_LANE_FUNCTION void operator()(Shape& shape, const StreamTasks<Stream>& sample, U32 task) const {
    using V = typename Shape::Numbers;
    using State = typename Stream::template Model<Drafter<Shape>>;
    constexpr U32 kPartSteps = Shape::kDraftSteps;
    const Stream& stream = sample.stream;
    const Block block = Block::of(stream.count(), task * Block::countFor(stream.count()) / sample.tasks);
    const U32 steps = lesser(block.steps, sample.steps);
    const U32 parts = divideUp(steps, kPartSteps);
    auto& draft = *static_cast<Draft<V, kPartSteps>*>(shape.ownMemory());
    State starts[kLaneLength / kPartSteps];
    WordsByField<Shape> words(shape);
    BlockWriter<Shape> writer(shape, placeOf(sample.firstBlock + block.number));
    for (U32 turn = 0; turn < (pass == Pass::encode ? 2 * parts - 1 : parts); ++turn) {
      const U32 part = turn < parts ? turn : 2 * parts - 2 - turn;
      const U32 begin = part * kPartSteps;
      U16* const observed = pass == Pass::observe ? &observations((task * sample.steps + begin) * kLanes) : nullptr;
      Walker<Stream, Drafter<Shape>> walker{
          block, {shape, parameters, draft, observed}, starts[kPartSteps < kLaneLength ? part : 0]};
      if (part == 0) walker.model.start(walker.coder, stream, block);
      walk<1>(shape, stream, &walker, 1, begin, lesser(begin + kPartSteps, steps));
      if constexpr (kPartSteps < kLaneLength) {
        if (turn + 1 < parts) starts[part + 1] = walker.model;
      }
      const Drafter<Shape>& drafter = walker.coder;
      KOKKOS_ASSERT(drafter.notes <= draft.notes + (kPartSteps + 1) * kMostNotesInStep);
      KOKKOS_ASSERT(drafter.numbers <= draft.numbers + (kPartSteps + 1) * kMostNumbersInStep);
      if (pass == Pass::count) tally(shape, draft.notes, drafter.notes, draft.numbers);
      if (pass == Pass::encode && turn + 1 >= parts)
        writer.write(codes.data(), draft.notes, drafter.notes, drafter.numbers, words);
    }
    if (pass != Pass::encode) return;
    const U32 size = writer.finish();
    words.addTo(wordsByField);
    if (shape.rank() == 0) index(sample.firstBlock + block.number) = indexEntryOf(stream, block, size);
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
      numbers += note->numbers();
    }
  }

  template <class Stream>
  KOKKOS_FUNCTION static IndexEntry indexEntryOf(const Stream& stream, const Block& block, U32 size) {
    const U32 last = block.first + block.count - 1;
    if constexpr (Stream::kSegmented) {
      return {0, 0, size, stream.segments.holding(block.first), stream.segments.holding(last)};
    } else {
      return {0, 0, size, block.first, last};
    }
  }
};

}  // namespace

void encodeBlocks(const Context& context, const BlockEncoding& encoding, const BlockCounts& counts,
                  const Streams& streams) {
  static_assert(sizeof(Draft<std::array<U16, kLanes>, kLaneLength>) + 128 <= kDraftBytes);
  const TaskList<RowStream, TrackStream, AttachedStream, UnattachedStream> tasks{
      sampleOf(encoding, counts.starts[0], streams.rows),
      {sampleOf(encoding, counts.starts[1], streams.tracks),
       {sampleOf(encoding, counts.starts[2], streams.attached),
        {sampleOf(encoding, counts.starts[3], streams.unattached)}}}};
  forEachBlock<1>(context, "tpczip::ans::encode", tasks, encoding.drafts, EncodeJob{encoding});
}

}  // namespace tpczip::detail::ans::method2
