#include <optional>

#include "coders/method2/block_encoding.hpp"
#include "coders/method2/charge_survey.hpp"
#include "coders/method2/streams.hpp"
#include "execution/crews.hpp"
#include "frame/pad_counts.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

struct EncodingScratch : CoderScratch {
  /// Teams share a histogram, with atomics. Several of them spread the traffic on the common symbols.
  static constexpr U32 kMostTeamHistograms = 32;

  EncodingScratch(const ScratchLayout& base, const FrameHeader& frame) : CoderScratch{base, frame} {}

  bool onHost = blockKernelsFor(kernels) == Kernels::host;
  U32 coders = lesser(counts.total(), onHost ? workers : lesser(workers, kMostTeamHistograms));
  U32 unattachedLanes = Block::countFor(header.nUnattachedClusters) * kLanes;
  UnmanagedView<U16> startTimes = buffer<U16>(unattachedLanes + 1);
  UnmanagedView<U16> startPads = buffer<U16>(unattachedLanes + 1);
  UnmanagedView<ScanItem<Position>> laneTails = buffer<ScanItem<Position>>(unattachedLanes);
  UnmanagedView<U16> chargeSample = buffer<U16>(2 * kChargeSamples);
  UnmanagedView<I64> productSums = buffer<I64>(kProductSums);
  LearningScratch learning{*this};
  UnmanagedView<U8> tableBytes = buffer<U8>(kContexts * (1 + sizeof(U16) * kMostDescriptionWords));
  UnmanagedView<IndexEntry> index = buffer<IndexEntry>(counts.total());
  UnmanagedView<U32> units = buffer<U32>(counts.total());
  UnmanagedView<U32> stagingStarts = buffer<U32>(counts.total() + 1);
  UnmanagedView<U32> packedStarts = buffer<U32>(counts.total() + 1);
  UnmanagedView<U64> wordsByField = buffer<U64>(kFields);
  UnmanagedView<U8> drafts = buffer<U8>(onHost ? kDraftBytes * coders : 0);
  std::size_t firstShared = bytes;  ///< Each pass has its own.
  UnmanagedView<U16> observations = buffer<U16>(Observations::kRows * Observations::kStride);
  UnmanagedView<U32> histograms = sharedFrom<U32>(firstShared, U64{kTableEntries} * coders);
  UnmanagedView<SymbolCode> codes = sharedFrom<SymbolCode>(firstShared, kTableEntries);

  /// Enough for most blocks, which take 4 to 5 bytes an entry, in units of 8 bytes.
  U32 usualUnits = static_cast<U32>(counts.mostEntries * 7 / 8) + kStagingMargin;

  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    U64 units;

    UnmanagedView<U16> staged = buffer<U16>(units * kWordsInUnit);
  };
};

/// Nothing for columns that no decoder accepts. They have no tracks or rows to model, and are stored raw.
std::optional<ColumnLayout> layoutIfValid(const Context& context, const DeviceCompressedFrame& compressed,
                                          const ColumnLayout::Starts& starts) {
  const TimedRegion region = context.region("checkColumns");
  Checks checks(context);
  checkTrackTimes(checks, compressed);
  checkRowTimes(checks, compressed);
  const ColumnLayout layout = checkCounts(context, checks, compressed, starts);
  try {
    checks.finish();
    return layout;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::badData) throw;
    return std::nullopt;
  }
}

/// For each lane, the sum of its steps since the last row began, and whether one began in it.
struct LaneTails {
  FieldViews columns;
  Segments rows;
  UnmanagedView<ScanItem<Position>> tails;

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 lane, NothingShared& /*shared*/) const {
    const Block block = Block::of(static_cast<U32>(rows.total), lane / kLanes);
    const U32 begin = block.entryAt(lane % kLanes, 0);
    const U32 end = block.laneEnd(lane % kLanes);
    const U32 rowStart = rows.starts(rows.holding(end - 1));
    const std::size_t first = greater(rowStart, begin);
    Position own{0, 0};
    crew.each(end - static_cast<U32>(first), [&](std::size_t at) {
      own.time += columns.time(first + at);
      own.pad += columns.pad(first + at);
    });
    const Position sum{crew.sum(own.time), crew.sum(own.pad)};
    if (crew.isLeader()) tails(lane) = {sum, rowStart >= begin};
  }
};

/// For each lane of unattached clusters, the position before its first: one segmented scan over the steps of all rows.
void findLaneStarts(const Context& context, const FieldViews& columns, const Segments& rows,
                    const EncodingScratch& scratch) {
  const TimedRegion region = context.region("ansLaneStarts");
  const UnmanagedView<U16> times = scratch.startTimes;
  const UnmanagedView<U16> pads = scratch.startPads;
  context.fill(slice(times, 0, 1), 0);
  context.fill(slice(pads, 0, 1), 0);
  using Item = ScanItem<Position>;
  const UnmanagedView<Item> tails = scratch.laneTails;
  forEachCrew(context, "tpczip::ans::laneTails", scratch.unattachedLanes, 64, LaneTails{columns, rows, tails});
  singlePassScan(
      "tpczip::ans::laneStarts", context.exec(), scratch.unattachedLanes, AddPositions{},
      KOKKOS_LAMBDA(U64 lane)->Item { return tails(lane); },
      KOKKOS_LAMBDA(U64 lane, const ScanPrefix<Position>& sum, const Item& /*item*/) {
        times(lane + 1) = static_cast<U16>(sum.inclusive.time);
        pads(lane + 1) = static_cast<U16>(sum.inclusive.pad);
      },
      context.scanState(), context.scanOptions());
}

/// Gives the length of each block in units of 8 bytes, with `more` added, or else `fixed`.
void setUnits(const Context& context, const EncodingScratch& scratch, U32 fixed, U32 more) {
  const UnmanagedView<U32> units = scratch.units;
  const UnmanagedView<const IndexEntry> index = scratch.index;
  Kokkos::parallel_for(
      "tpczip::ans::units", RangePolicy(context.exec(), 0, lengthOf(units)), KOKKOS_LAMBDA(U32 block) {
        units(block) = fixed != 0 ? fixed : divideUp(index(block).words, kWordsInUnit) + more;
      });
}

UnmanagedView<IndexEntry> indexIn(UnmanagedView<U64> frame, const Sections& sections, U32 blocks) {
  return slice(viewAs<IndexEntry>(slice(frame, sections.index / 8, frame.size() - sections.index / 8)), 0, blocks);
}

/// Copies each block to its place in `frame`, and completes its entry of the index there.
void packBlocks(const Context& context, const BlockEncoding& encoding, UnmanagedView<const U32> starts,
                const Sections& sections, UnmanagedView<U64> frame) {
  const UnmanagedView<const U64> staged = viewAs<const U64>(encoding.staged);
  const UnmanagedView<const U32> stagingStarts = encoding.stagingStarts;
  const UnmanagedView<const IndexEntry> index = encoding.index;
  const auto packedIndex = indexIn(frame, sections, lengthOf(index));
  const int bits = widestVectorBits();
  const U64 firstUnit = sections.blocks / 8;
  forEachTeam(
      context, "tpczip::ans::pack", lengthOf(index), {256}, KOKKOS_LAMBDA(const Team& team) {
        const auto block = static_cast<U32>(team.league_rank());
        IndexEntry entry = index(block);
        const U32 units = starts(block + 1) - starts(block);
        const auto from = slice(staged, stagingStarts(block + 1) - units, units);
        const U64 first = firstUnit + starts(block);
        U64 sum = 0;
        withVectors(bits, [&](auto /*vectors*/) {
          const U64* const source = &from(1);
          U64* const target = &frame(first + 1);
          const U64 second = first + 1;
          U64 own = 0;
          acrossTeam(team, units - 1, [&](std::size_t at) {
            target[at] = source[at];
            own += checksumTerm(source[at], second + at);
          });
          sum = own;
        });
        team.team_reduce(Kokkos::Sum<U64>(sum));
        if (team.team_rank() != 0) return;
        frame(first) = from(0) & ~U64{0} << (16 * (units * kWordsInUnit - entry.words));
        entry.checksum = sum + checksumTerm(frame(first), first);
        entry.end = static_cast<U32>(first + units);
        packedIndex(block) = entry;
      });
}

/// The frame's checksum is a sum, of which the head's checksum and those of the blocks are shares.
void sealFrame(const Context& context, const Sections& sections, U32 blocks, UnmanagedView<U64> frame) {
  const auto index = indexIn(frame, sections, blocks);
  const U64 head = sections.headChecksum / sizeof(U64);
  constexpr U32 kTail = kTailBytes / sizeof(U64);
  const U64 last = frame.size() - 1;
  const Scalar sum = sumOver(
      context, "tpczip::ans::seal", blocks + 1 + kTail, KOKKOS_LAMBDA(std::size_t part) {
        if (part < blocks) return index(part).checksum;
        if (part == blocks) return frame(head) + checksumTerm(frame(head), head);
        const U64 word = last - (part - blocks);
        return checksumTerm(frame(word), word);
      });
  context.copy(viewAs<U8>(slice(frame, last, 1)), bytesOf(sum));
}

/// `AttachedStream::load` reads the first residual in vain. If there is none, the tracks' own columns stand in.
AttachedViews withSomeResidual(AttachedViews columns) {
  if (columns.rowDiff.size() != 0) return columns;
  columns.fields.time = columns.firstTime;
  columns.fields.pad = columns.firstPad;
  columns.rowDiff = columns.sectorDiff = columns.firstRow;
  return columns;
}

class Encoder {
 public:
  Encoder(const Context& context, const DeviceCompressedFrame& compressed, const ColumnLayout& layout,
          const EncodingScratch& scratch)
      : context_(context),
        scratch_(scratch),
        streams_{{compressed.nSliceRowClusters},
                 {attachedOf(compressed)},
                 {withSomeResidual(attachedOf(compressed)), layout.tracks},
                 {unattachedFieldsOf(compressed), layout.rows, padCountsOnDevice(context, scratch.padCounts),
                  scratch.startTimes, scratch.startPads}},
        encoding_{Pass::observe,
                  {},
                  scratch.drafts,
                  scratch.observations,
                  0,
                  scratch.histograms,
                  scratch.codes,
                  {},
                  scratch.stagingStarts,
                  scratch.index,
                  scratch.wordsByField} {
    encoding_.parameters.differences = (compressed.header.nCompressionModes & kModeDifferences) != 0;
    if (encoding_.parameters.differences) findLaneStarts(context, streams_.unattached.columns, layout.rows, scratch);
  }

  void fitParameters() {
    const TimedRegion region = context_.region("ansFit");
    const ChargeSurvey charges =
        surveyCharges(context_, streams_.attached.columns.fields, streams_.unattached.columns, scratch_.chargeSample);
    encoding_.parameters.chargeBits = charges.bits;
    choices_.usual = charges.usual;
    const U32 steps =
        divideUp(greater(streams_.attached.count(), streams_.unattached.count()), kLanes * kLanes) * kLanes;
    encoding_.observedSteps = lesser(steps, U32{Observations::kSteps});
    if (lesser(streams_.attached.count(), streams_.unattached.count()) < 9 * kBlockEntries)
      context_.fill(scratch_.observations, 0);
    runPass(Pass::observe);
    choices_.weights =
        fitWeights(context_, scratch_.observations, encoding_.observedSteps * kLanes, scratch_.productSums);
    encoding_.parameters = Parameters::of(encoding_.parameters.chargeBits, encoding_.parameters.differences, choices_);
  }

  void learnTables() {
    {
      const TimedRegion region = context_.region("ansCount");
      context_.fill(scratch_.histograms, 0);
      runPass(Pass::count);
    }
    const TimedRegion region = context_.region("ansTables");
    const Scalar described =
        describeTables(context_, scratch_.histograms, scratch_.descriptions, scratch_.learning, scratch_.tableBytes);
    tables_ = slice(scratch_.tableBytes, 0, kContexts + context_.valueOf(described));
    KOKKOS_ASSERT(areApart(tables_, scratch_.codes));
    buildTables(context_, tables_, scratch_.descriptions, scratch_.codes);
  }

  /// Gives the size of the frame, but no words if that is `limit` or more.
  std::size_t stageBlocks(std::size_t limit) {
    const TimedRegion region = context_.region("ansEncode");
    setUnits(context_, scratch_, scratch_.usualUnits, 0);
    encodeInto(U64{scratch_.usualUnits} * scratch_.counts.total());
    setUnits(context_, scratch_, 0, 0);
    const Scalar packed = scanLengths(context_, scratch_.units, scratch_.packedStarts);
    const Scalar largest = largestOf(context_, scratch_.units);
    const std::size_t size = sections().blocks + sizeof(U64) * context_.valueOf(packed) + kTailBytes + kChecksumBytes;
    constexpr U32 kMargin = kStagingMargin / kWordsInUnit;
    if (size < limit && context_.valueOf(largest) + kMargin > scratch_.usualUnits) {
      setUnits(context_, scratch_, 0, kMargin);
      encodeInto(context_.valueOf(packed) + U64{kMargin} * scratch_.counts.total());
    }
    return size;
  }

  void pack(UnmanagedView<U8> bytes) const {
    const TimedRegion region = context_.region("ansPack");
    const Prologue head = prologue();
    const std::size_t tablesAt = sizeof(head) + kChoiceBytes;
    context_.copyToDevice(slice(bytes, 0, sizeof(head)), &head);
    context_.copyToDevice(slice(bytes, sizeof(head), kChoiceBytes), &choices_);
    context_.fill(slice(bytes, sections().index - sizeof(U64), sizeof(U64)), 0);
    context_.copy(slice(bytes, tablesAt, tables_.size()), tables_);
    packBlocks(context_, encoding_, scratch_.packedStarts, sections(), viewAs<U64>(bytes));
    sealWithChecksum(context_, slice(bytes, 0, sections().blocks));
    context_.fill(slice(bytes, bytes.size() - kChecksumBytes - kTailBytes, kTailBytes), 0);
    sealFrame(context_, sections(), scratch_.counts.total(), viewAs<U64>(bytes));
  }

 private:
  void runPass(Pass pass) {
    // The passes' buffers share memory, so none can run again once a later one has.
    KOKKOS_ASSERT(pass >= encoding_.pass && context_.holds(scratch_));
    encoding_.pass = pass;
    encodeBlocks(context_, encoding_, scratch_.counts, streams_);
  }

  void encodeInto(U64 units) {
    scanLengths(context_, scratch_.units, scratch_.stagingStarts);
    encoding_.staged = context_.scratch<EncodingScratch::Late>(units).staged;
    context_.fill(scratch_.wordsByField, 0);
    runPass(Pass::encode);
  }

  [[nodiscard]] U32 tableBytes() const { return divideUp(kChoiceBytes + lengthOf(tables_), 8U) * 8; }
  [[nodiscard]] Sections sections() const { return {tableBytes(), scratch_.counts}; }

  [[nodiscard]] Prologue prologue() const {
    Prologue head = prologueOf(scratch_.header, Method::interleaved);
    head.chargeBits = static_cast<U8>(encoding_.parameters.chargeBits);
    head.differences = static_cast<U8>(encoding_.parameters.differences);
    head.tableBytes = tableBytes();
    std::array<U64, kFields> words{};
    context_.copyToHost(words.data(), viewAs<const U8>(scratch_.wordsByField));
    enum Column {
#define TPCZIP_NAME(name, Type, length) name,
      TPCZIP_COLUMNS(TPCZIP_NAME)
#undef TPCZIP_NAME
    };
#define TPCZIP_ADD(field, contexts, slotBits, column) head.statistics[column] += static_cast<U32>(2 * words[field]);
    TPCZIP_FIELDS(TPCZIP_ADD)
#undef TPCZIP_ADD
    return head;
  }

  const Context& context_;
  const EncodingScratch& scratch_;
  Streams streams_;
  BlockEncoding encoding_;
  Choices choices_{};
  UnmanagedView<const U8> tables_;
};

}  // namespace

void includeEncodingScratch(PoolSizes& pools, const FrameHeader& header) {
  const EncodingScratch scratch({pools.resources}, header);
  pools.include(scratch);
  pools.includeFor<EncodingScratch::Late>(U64{scratch.usualUnits} * scratch.counts.total());
}

bool encode(const Context& context, const DeviceCompressedFrame& compressed, Bytes<DeviceSpace>& coded) {
  const auto scratch = context.scratch<EncodingScratch>(compressed.header);
  const auto layout = layoutIfValid(context, compressed, scratch.layout);
  if (!layout) return false;
  Encoder encoder(context, compressed, *layout, scratch);
  encoder.fitParameters();
  encoder.learnTables();
  const std::size_t size = encoder.stageBlocks(rawSize(compressed.header));
  if (size >= rawSize(compressed.header)) return false;
  coded.allocate(context.exec(), size);
  encoder.pack(coded.view);
  return true;
}

}  // namespace tpczip::detail::ans::method2
