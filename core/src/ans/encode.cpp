#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <optional>

#include "ans/block_encoding.hpp"
#include "ans/container.hpp"
#include "ans/counting.hpp"
#include "frame/device_checks.hpp"
#include "frame/pad_counts.hpp"
#include "support/loops.hpp"
#include "tpczip/codec.hpp"
#include "tpczip/scan.hpp"

namespace tpczip {
namespace detail::ans {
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
std::optional<ColumnLayout> layoutIfValid(const Launcher& launcher, const DeviceCompressedFrame& compressed) {
  const Stage stage = launcher.stage("checkColumns");
  try {
    checkTrackTimes(launcher, compressed);
    checkRowTimes(launcher, compressed);
    return checkedCounts(launcher, compressed);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::badData) throw;
    return std::nullopt;
  }
}

/// For each lane of unattached clusters, the position before its first: one segmented scan over the steps of all rows.
const Position* findLaneStarts(const Launcher& launcher, const FieldPointers& columns, const Segments& rows,
                               bool differences) {
  const Stage stage = launcher.stage("ansLaneStarts");
  constexpr U32 kLength = UnattachedStream::kLaneLength;
  const auto count = static_cast<U32>(rows.total);
  const U32 lanes = divideUp(count, kLength);
  auto* const starts = launcher.zeroedScratch<Position>("laneStarts", lanes + kLanes);
  if (!differences) return starts;

  // The elements are whole lanes: the sum of a lane's steps since the last row began, and whether one began in it.
  using Item = ScanItem<Position>;
  auto* const tails = launcher.scratch<Item>("laneTails", lanes);
  forEach(
      launcher, "tpczip::ans::laneTails", lanes, KOKKOS_LAMBDA(U32 lane) {
        const U32 end = lesser((lane + 1) * kLength, count);
        const U32 rowStart = rows.starts[rows.holding(end - 1)];
        Position sum{0, 0};
        for (std::size_t index = greater(rowStart, lane * kLength); index < end; ++index) {
          sum.time += columns.time[index];
          sum.pad += columns.pad[index];
        }
        tails[lane] = {sum, rowStart >= lane * kLength};
      });
  singlePassScan(
      "tpczip::ans::laneStarts", launcher.exec(), lanes, AddPositions{},
      KOKKOS_LAMBDA(U64 lane)->Item { return tails[lane]; },
      KOKKOS_LAMBDA(U64 lane, const ScanPrefix<Position>& sum, const Item& /*item*/) {
        starts[lane + 1] = sum.inclusive;
      },
      launcher.scanState(), launcher.scanOptions());
  return starts;
}

Prologue prologueOf(const FrameHeader& header, Method method) {
  return {method,
          0,
          RowOrder::byTime,
          0,
          static_cast<U32>(header.nTracks),
          static_cast<U32>(header.nAttachedClusters),
          static_cast<U32>(header.nUnattachedClusters),
          0,
          {}};
}

/// False if the result would be no smaller than the columns.
bool writeCoded(const Launcher& launcher, const DeviceCompressedFrame& compressed, const ColumnLayout& layout,
                Bytes<DeviceSpace>& coded) {
  const Parameters parameters = parametersFor(compressed.header);
  const FieldPointers unattached = unattachedFieldsOf(compressed);
  const Streams streams{{compressed.nSliceRowClusters.data()},
                        {attachedOf(compressed), layout.tracks.count},
                        {attachedOf(compressed), layout.tracks, parameters},
                        {unattached, layout.rows, parameters, padCountsOnDevice(launcher),
                         findLaneStarts(launcher, unattached, layout.rows, parameters.differences)}};
  U32* const counts = countSymbols(launcher, streams);
  TableBytes tableBytes{};
  const SymbolCode* codes = nullptr;
  {
    const Stage stage = launcher.stage("ansTables");
    tableBytes = describeTables(launcher, counts);
    codes = buildEncoderTables(launcher, tableBytes);
  }
  const std::size_t most = rawSize(compressed.header);
  const StagedBlocks blocks = encodeBlocks(launcher, streams, codes, most / sizeof(U32));
  const std::size_t sizesAt = sizeof(Prologue) + tableBytes.size;
  const std::size_t blocksAt = sizesAt + sizeof(U32) * blocks.packed.count;
  const std::size_t end = blocksAt + sizeof(U32) * blocks.packed.total;
  const std::size_t size = sealedSize(end);
  if (size >= most) return false;

  const Stage stage = launcher.stage("ansPack");
  Prologue prologue = prologueOf(compressed.header, Method::coded);
  prologue.extraChargeBits = static_cast<U8>(parameters.extraChargeBits);
  prologue.rowOrder = parameters.rowOrder;
  prologue.differences = static_cast<U8>(parameters.differences);
  prologue.tableBytes = tableBytes.size;
  std::array<U64, kFields> fieldBits{};
  launcher.copyToHost(fieldBits.data(), blocks.bitsByField, sizeof(fieldBits));
  for (U32 field = 0; field < kFields; ++field) prologue.fieldBytes[field] = static_cast<U32>(fieldBits[field] / 8);

  coded.allocate(launcher.exec(), size);
  U8* const bytes = coded.view.data();
  launcher.copyToDevice(bytes, &prologue, sizeof(prologue));
  launcher.copyOnDevice(bytes + sizeof(prologue), tableBytes.data, tableBytes.size);
  launcher.copyOnDevice(bytes + sizesAt, blocks.sizes, blocksAt - sizesAt);
  packBlocks(launcher, blocks, reinterpret_cast<U32*>(bytes + blocksAt));
  launcher.fill(bytes + end, 0, size - end);
  return true;
}

void writeRaw(const Launcher& launcher, const DeviceCompressedFrame& compressed, Bytes<DeviceSpace>& coded) {
  const Stage stage = launcher.stage("ansPack");
  coded.allocate(launcher.exec(), rawSize(compressed.header));
  const Prologue prologue = prologueOf(compressed.header, Method::raw);
  launcher.copyToDevice(coded.view.data(), &prologue, sizeof(prologue));
  std::size_t at = sizeof(prologue);
  forEachColumn(
      [&](ColumnInfo /*column*/, const auto& view) {
        launcher.copyOnDevice(coded.view.data() + at, view.data(), view.size() * sizeof(*view.data()));
        at += view.size() * sizeof(*view.data());
      },
      compressed);
  launcher.fill(coded.view.data() + at, 0, coded.view.size() - at);
}

}  // namespace
}  // namespace detail::ans

void encodeAns(const ExecSpace& exec, const DeviceCompressedFrame& compressed, Workspace& workspace,
               Bytes<DeviceSpace>& coded) {
  const Kokkos::Profiling::ScopedRegion region("tpczip::encodeAns");
  const detail::Launcher launcher(exec, workspace);
  detail::checkLengths(compressed);
  const auto layout = detail::ans::layoutIfValid(launcher, compressed);
  if (!layout || !detail::ans::writeCoded(launcher, compressed, *layout, coded))
    detail::ans::writeRaw(launcher, compressed, coded);
  const detail::Stage stage = launcher.stage("ansChecksum");
  detail::ans::writeChecksum(launcher, coded.view.data(), coded.view.size());
}

}  // namespace tpczip
