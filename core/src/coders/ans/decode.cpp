#include "coders/ans/block_decoding.hpp"
#include "coders/ans/lanes_coder.hpp"
#include "frame/pad_counts.hpp"

namespace tpczip::detail::ans {
namespace {

CodedBlocks findBlocks(const Context& context, const Prologue& prologue, UnmanagedView<const U8> bytes,
                       const DecodingScratch& scratch) {
  const TimedRegion region = context.region("ansTables");
  const std::size_t sizesAt = sizeof(Prologue) + prologue.tableBytes;
  const std::size_t blocksAt = sizesAt + sizeof(U32) * scratch.counts.blocks;
  context.copy(viewAs<U8>(scratch.blockSizes), slice(bytes, sizesAt, blocksAt - sizesAt));
  const Segments words = segmentsOf(context, scratch.blockSizes, scratch.blockStarts);
  requireIntact(sealedSize(blocksAt + sizeof(U32) * words.total) == bytes.size(),
                "the sizes of its blocks do not add up");
  buildTables(context, slice(bytes, sizeof(Prologue), prologue.tableBytes), scratch.descriptions, scratch.tables);
  return {slice(bytes, blocksAt, bytes.size() - blocksAt), words, scratch.tables, scratch.workerMemory};
}

}  // namespace

void readLanes(const Context& context, const FrameHeader& header, const Prologue& prologue,
               UnmanagedView<const U8> bytes, DeviceCompressedFrame& compressed) {
  constexpr U64 kLeastLaneBytes = 6;
  const BlockCounts counts(header);
  const U64 least = sizeof(Prologue) + prologue.tableBytes + sizeof(U32) * counts.blocks +
                    kLeastLaneBytes * counts.lanes + kChecksumBytes;
  requireIntact(prologue.tableBytes >= kDirectoryBytes && least <= bytes.size(), "is too short for its counts");
  const auto scratch = context.scratch<DecodingScratch>(header);
  const CodedBlocks blocks = findBlocks(context, prologue, bytes, scratch);
  compressed.allocate(context.exec(), header);

  U32 next = decodeBlocks(context, blocks, 0, RowStream{compressed.nSliceRowClusters});
  next = decodeBlocks(context, blocks, next, TrackStream{attachedOf(compressed), prologue.tracks});
  Checks checks(context);
  const ColumnLayout layout = checkCounts(context, checks, compressed, scratch.layout);
  checks.finish();
  const Parameters parameters{prologue.extraChargeBits, prologue.rowOrder, prologue.differences != 0};
  next = decodeBlocks(context, blocks, next, AttachedStream{attachedOf(compressed), layout.tracks, parameters});
  decodeBlocks(
      context, blocks, next,
      UnattachedStream{
          unattachedFieldsOf(compressed), layout.rows, parameters, padCountsOnDevice(context, scratch.padCounts), {}});
}

}  // namespace tpczip::detail::ans
