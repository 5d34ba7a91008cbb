#include <optional>

#include "coders/ans/block_encoding.hpp"
#include "coders/ans/counting.hpp"
#include "execution/loops.hpp"
#include "frame/pad_counts.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail::ans {
namespace {

RowOrder rowOrderOf(const FrameHeader& header) {
  if ((header.nCompressionModes & kModeDifferences) == 0) return RowOrder::unordered;
  if (!header.settingsKnown || header.sortOrder == SortOrder::time) return RowOrder::byTime;
  if (header.sortOrder == SortOrder::zTimePad) return RowOrder::nearlyByTime;
  return header.sortOrder == SortOrder::none ? RowOrder::unordered : RowOrder::byPad;
}

/// Where the settings are unknown, they are taken to be O2's defaults.
Parameters parametersFor(const FrameHeader& header) {
  const U32 chosenBits = header.settingsKnown ? header.bitsCharge : 4;
  const U32 bits = (header.nCompressionModes & kModeTruncate) != 0 && chosenBits != 0 ? chosenBits : 16;
  return {clamped(bits, 4U, 16U) - 4, rowOrderOf(header), (header.nCompressionModes & kModeDifferences) != 0};
}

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

/// For each lane of unattached clusters, the position before its first: one segmented scan over the steps of all rows.
UnmanagedView<const Position> findLaneStarts(const Context& context, const FieldViews& columns, const Segments& rows,
                                             bool differences, const EncodingScratch& scratch) {
  const TimedRegion region = context.region("ansLaneStarts");
  constexpr U32 kLength = UnattachedStream::kLaneLength;
  const auto count = static_cast<U32>(rows.total);
  const U32 lanes = divideUp(count, kLength);
  const UnmanagedView<Position> starts = scratch.laneStarts;
  context.fill(starts, 0);
  if (!differences) return starts;

  // The elements are whole lanes: the sum of a lane's steps since the last row began, and whether one began in it.
  using Item = ScanItem<Position>;
  const UnmanagedView<Item> tails = scratch.laneTails;
  forEach(
      context, "tpczip::ans::laneTails", lanes, KOKKOS_LAMBDA(U32 lane) {
        const U32 end = lesser((lane + 1) * kLength, count);
        const U32 rowStart = rows.starts(rows.holding(end - 1));
        Position sum{0, 0};
        for (std::size_t index = greater(rowStart, lane * kLength); index < end; ++index) {
          sum.time += columns.time(index);
          sum.pad += columns.pad(index);
        }
        tails(lane) = {sum, rowStart >= lane * kLength};
      });
  singlePassScan(
      "tpczip::ans::laneStarts", context.exec(), lanes, AddPositions{},
      KOKKOS_LAMBDA(U64 lane)->Item { return tails(lane); },
      KOKKOS_LAMBDA(U64 lane, const ScanPrefix<Position>& sum, const Item& /*item*/) {
        starts(lane + 1) = sum.inclusive;
      },
      context.scanState(), context.scanOptions());
  return starts;
}

/// Fills the scratch's `tableBytes` and `codes`, and gives what `describeTables` does.
Scalar learnTables(const Context& context, UnmanagedView<U32> counts, const EncodingScratch& scratch) {
  const TimedRegion region = context.region("ansTables");
  Scalar words = describeTables(context, counts, scratch.descriptions, scratch.descriptionWords, scratch.tableBytes);
  buildTables(context, scratch.tableBytes, scratch.descriptions, scratch.codes);
  return words;
}

}  // namespace

bool writeLanes(const Context& context, const DeviceCompressedFrame& compressed, Bytes<DeviceSpace>& coded) {
  const FrameHeader& header = compressed.header;
  const auto scratch = context.scratch<EncodingScratch>(header);
  const auto layout = layoutIfValid(context, compressed, scratch.layout);
  if (!layout) return false;
  const Parameters parameters = parametersFor(header);
  const FieldViews unattached = unattachedFieldsOf(compressed);
  const Streams streams{{compressed.nSliceRowClusters},
                        {attachedOf(compressed), layout->tracks.count},
                        {attachedOf(compressed), layout->tracks, parameters},
                        {unattached, layout->rows, parameters, padCountsOnDevice(context, scratch.padCounts),
                         findLaneStarts(context, unattached, layout->rows, parameters.differences, scratch)}};
  const Scalar descriptionWords = learnTables(context, countSymbols(context, streams, scratch), scratch);
  auto staged = context.scratch<EncodingScratch::Late>(usualCodedBytes(header) / sizeof(U32)).staged;
  const U64 words = context.valueOf(encodeBlocks(context, streams, scratch, staged));
  const std::size_t tableBytes = kDirectoryBytes + divideUp<U64>(context.valueOf(descriptionWords), 2) * 4;
  const std::size_t sizesAt = sizeof(Prologue) + tableBytes;
  const std::size_t blocksAt = sizesAt + sizeof(U32) * scratch.counts.blocks;
  const std::size_t end = blocksAt + sizeof(U32) * words;
  if (sealedSize(end) >= rawSize(header)) return false;
  if (words > staged.size()) {
    staged = context.scratch<EncodingScratch::Late>(words).staged;
    encodeBlocks(context, streams, scratch, staged);
  }

  const TimedRegion region = context.region("ansPack");
  Prologue prologue = prologueOf(header, Method::coded);
  prologue.extraChargeBits = static_cast<U8>(parameters.extraChargeBits);
  prologue.rowOrder = parameters.rowOrder;
  prologue.differences = static_cast<U8>(parameters.differences);
  prologue.tableBytes = static_cast<U32>(tableBytes);
  std::array<U64, kFields> fieldBits{};
  context.copyToHost(fieldBits.data(), viewAs<const U8>(scratch.bitsByField));
  for (U32 field = 0; field < kFields; ++field) prologue.fieldBytes[field] = static_cast<U32>(fieldBits[field] / 8);

  coded.allocate(context.exec(), sealedSize(end));
  const auto part = [&](std::size_t from, std::size_t to) { return slice(coded.view, from, to - from); };
  context.copyToDevice(part(0, sizeof(prologue)), &prologue);
  context.copy(part(sizeof(prologue), sizesAt), slice(scratch.tableBytes, 0, tableBytes));
  context.copy(part(sizesAt, blocksAt), viewAs<const U8>(scratch.blockSizes));
  packBlocks(context, scratch, staged, viewAs<U32>(part(blocksAt, end)));
  context.fill(part(end, sealedSize(end)), 0);
  return true;
}

}  // namespace tpczip::detail::ans
