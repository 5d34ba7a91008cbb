#include "coders/coders.hpp"
#include "coders/method1/streams.hpp"
#include "execution/crews.hpp"
#include "frame/device_checks.hpp"
#include "frame/pad_counts.hpp"

namespace tpczip::detail::ans::method1 {
namespace {

constexpr U32 kLanes = 32;
constexpr U32 kDirectoryBytes = divideUp<U32>(kTables, 4) * 4;

struct Scratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameHeader header;

  std::array<U64, 4> lanes{divideUp<U64>(kSectorRows, RowStream::kLaneLength),
                           divideUp<U64>(header.nTracks, TrackStream::kLaneLength),
                           divideUp<U64>(header.nAttachedClusters, AttachedStream::kLaneLength),
                           divideUp<U64>(header.nUnattachedClusters, UnattachedStream::kLaneLength)};
  U64 blocks = sumInGroupsOf(kLanes);
  ColumnLayout::Starts layout{*this, header};
  UnmanagedView<I32> padCounts = buffer<I32>(kRows);
  UnmanagedView<U32> blockSizes = buffer<U32>(blocks);
  UnmanagedView<U32> blockStarts = buffer<U32>(blocks + 1);
  UnmanagedView<U32> tableSizes = buffer<U32>(kTables);
  UnmanagedView<U32> tableStarts = buffer<U32>(kTables + 1);
  UnmanagedView<DecoderTable> tables = buffer<DecoderTable>(kTables);

  [[nodiscard]] U64 sumInGroupsOf(U64 size) const {
    U64 sum = 0;
    for (const U64 count : lanes) sum += divideUp(count, size);
    return sum;
  }
};

void buildTables(const Context& context, UnmanagedView<const U8> bytes, const Scratch& scratch) {
  const TimedRegion region = context.region("ansTables");
  const UnmanagedView<U32> sizes = scratch.tableSizes;
  const UnmanagedView<U32> starts = scratch.tableStarts;
  const UnmanagedView<DecoderTable> tables = scratch.tables;
  Kokkos::parallel_for(
      "tpczip::ans::directory", RangePolicy(context.exec(), 0, kTables),
      KOKKOS_LAMBDA(U32 table) { sizes(table) = 2U * bytes(table); });
  scanLengths(context, sizes, starts);
  Kokkos::parallel_for(
      "tpczip::ans::buildTables", RangePolicy(context.exec(), 0, kTables), KOKKOS_LAMBDA(U32 index) {
        const U32 described = sizes(index) != 0 ? index : sharedTableFor(index);
        const U32 begin = kDirectoryBytes + starts(described);
        DecoderTable& table = tables(index);
        SlotShares shares;
        shares.read(Alone{}, {bytes, begin, begin + sizes(described)}, kEscapeSlot);
        for (U32 at = 0; at < shares.count; ++at) {
          const U8 symbol = shares.symbols[at];
          memset(table.symbolAt + shares.firstSlot(at), symbol, shares.frequency(at));
          table.firstSlot[symbol] = static_cast<U16>(shares.firstSlot(at));
          table.frequency[symbol] = static_cast<U16>(shares.frequency(at));
        }
      });
}

struct CodedBlocks {
  UnmanagedView<const U8> bytes;
  Segments words;  ///< A segment of 32-bit words for each block.
  UnmanagedView<const DecoderTable> tables;

  /// A block begins with the sizes of its `lanes`. Damaged ones give an empty lane.
  [[nodiscard]] KOKKOS_FUNCTION LaneReader open(U32 block, U32 lanes, U32 lane) const {
    const auto own = slice(bytes, U64{4} * words.starts(block), U64{4} * words.length(block));
    U64 begin = 2 * lanes;
    U64 size = 0;
    for (U32 earlier = 0; earlier <= lane && begin + size <= own.size(); ++earlier) {
      begin += size;
      size = 2 * U64{own(2 * earlier)} + 512 * U64{own(2 * earlier + 1)};
    }
    return {tables, begin + size <= own.size() ? slice(own, begin, size) : slice(own, 0, 0)};
  }
};

/// Gives the number of the block after the stream's.
template <class Stream>
U32 decodeLanes(const Context& context, const CodedBlocks& blocks, U32 firstBlock, const Stream& stream, U64 entries) {
  const TimedRegion region = context.region("ansDecode");
  const auto count = static_cast<U32>(entries);
  const U32 lanes = divideUp(count, Stream::kLaneLength);
  Kokkos::parallel_for(
      "tpczip::ans::decodeLanes", RangePolicy(context.exec(), 0, lanes), KOKKOS_LAMBDA(U32 lane) {
        const U32 block = lane / kLanes;
        LaneReader reader = blocks.open(firstBlock + block, lesser(lanes - block * kLanes, kLanes), lane % kLanes);
        stream.decode(reader, lane * Stream::kLaneLength, lesser((lane + 1) * Stream::kLaneLength, count));
      });
  return firstBlock + divideUp(lanes, kLanes);
}

void decode(const Context& context, const FrameHeader& header, const Prologue& prologue, UnmanagedView<const U8> bytes,
            DeviceCompressedFrame& compressed) {
  constexpr U64 kLeastLaneBytes = 6;
  const Parameters parameters{prologue.chargeBits, static_cast<RowOrder>(prologue.rowOrder), prologue.differences != 0};
  requireIntact(parameters.extraChargeBits <= 12 && parameters.rowOrder <= RowOrder::unordered,
                "its parameters are out of range");
  const auto scratch = context.scratch<Scratch>(header);
  const std::size_t sizesAt = sizeof(Prologue) + prologue.tableBytes;
  const std::size_t blocksAt = sizesAt + sizeof(U32) * scratch.blocks;
  requireIntact(prologue.tableBytes >= kDirectoryBytes &&
                    blocksAt + kLeastLaneBytes * scratch.sumInGroupsOf(1) + kChecksumBytes <= bytes.size(),
                "is too short for its counts");
  context.copy(viewAs<U8>(scratch.blockSizes), slice(bytes, sizesAt, blocksAt - sizesAt));
  const CodedBlocks blocks{slice(bytes, blocksAt, bytes.size() - blocksAt),
                           segmentsOf(context, scratch.blockSizes, scratch.blockStarts), scratch.tables};
  requireIntact(sealedSize(blocksAt + sizeof(U32) * blocks.words.total) == bytes.size(),
                "the sizes of its blocks do not add up");
  buildTables(context, slice(bytes, sizeof(Prologue), prologue.tableBytes), scratch);
  compressed.allocate(context.exec(), header);

  U32 next = decodeLanes(context, blocks, 0, RowStream{compressed.nSliceRowClusters}, kSectorRows);
  next = decodeLanes(context, blocks, next, TrackStream{attachedOf(compressed)}, header.nTracks);
  Checks checks(context);
  const ColumnLayout layout = checkCounts(context, checks, compressed, scratch.layout);
  checks.finish();
  next = decodeLanes(context, blocks, next, AttachedStream{attachedOf(compressed), layout.tracks, parameters},
                     header.nAttachedClusters);
  const UnattachedStream unattached{unattachedFieldsOf(compressed), layout.rows, parameters,
                                    padCountsOnDevice(context, scratch.padCounts)};
  decodeLanes(context, blocks, next, unattached, header.nUnattachedClusters);
}

void addShares(const FrameHeader& /*header*/, const Prologue& prologue, const AddShare& add) {
  std::size_t field = 0;
#define TPCZIP_ADD(name, contexts, column) add(#column, prologue.statistics[field++]);
  TPCZIP_METHOD_1_FIELDS(TPCZIP_ADD)
#undef TPCZIP_ADD
}

void includeScratch(PoolSizes& pools, const FrameHeader& header, bool encodes) {
  if (!encodes) pools.includeFor<Scratch>(header);
}

}  // namespace

Coder coder() { return {Method::byLane, nullptr, decode, addShares, includeScratch}; }

}  // namespace tpczip::detail::ans::method1
