#include "coders/method2/decode.hpp"

#include "coders/method2/streams.hpp"
#include "execution/loops.hpp"
#include "frame/pad_counts.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

/// A caller's bytes may lie at any address, but a GPU reads only aligned words.
UnmanagedView<const U8> alignedCopyOf(const Context& context, UnmanagedView<const U8> bytes) {
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(IndexEntry) == 0) return bytes;
  const UnmanagedView<U8> aligned = context.scratch<DecodingScratch::Late>(U64{bytes.size()}).aligned;
  context.copy(aligned, bytes);
  return aligned;
}

/// The blocks must follow each other from `begin` to `end`, which are in units of 8 bytes.
void checkIndex(const Context& context, UnmanagedView<const IndexEntry> index, U64 begin, U64 end) {
  const Scalar wrong = maxOver(
      context, "tpczip::ans::checkIndex", lengthOf(index), KOKKOS_LAMBDA(U32 block) {
        const IndexEntry entry = index(block);
        const U64 start = block == 0 ? begin : index(block - 1).end;
        return fitsFrom(start, entry) && (block + 1 < lengthOf(index) || entry.end == end) ? 0U : 1U;
      });
  requireIntact(context.valueOf(wrong) == 0, "the sizes of its blocks do not add up");
}

CodedBlocks findBlocks(const Context& context, const Prologue& prologue, UnmanagedView<const U8> bytes,
                       const DecodingScratch& scratch) {
  const Sections sections(prologue.tableBytes, scratch.counts);
  const auto index = viewAs<const IndexEntry>(slice(bytes, sections.index, sections.headChecksum - sections.index));
  checkIndex(context, index, sections.blocks / sizeof(U64), (bytes.size() - kTailBytes - kChecksumBytes) / sizeof(U64));
  return openBlocks(context, prologue, bytes, index, scratch);
}

void decode(const Context& context, const FrameHeader& header, const Prologue& prologue, UnmanagedView<const U8> bytes,
            DeviceCompressedFrame& compressed) {
  requireIntact(hasValidParameters(prologue), "its parameters are out of range");
  const BlockCounts counts(header);
  requireIntact(hasRoom(prologue, counts, bytes.size()), "is too short for its counts");
  const auto scratch = context.scratch<DecodingScratch>(header);
  const CodedBlocks blocks = findBlocks(context, prologue, alignedCopyOf(context, bytes), scratch);
  compressed.allocate(context.exec(), header);

  // Two launches, since the rows and the tracks say where the clusters go.
  decodeBlocks(context, blocks, counts.starts[0], RowStream{compressed.nSliceRowClusters},
               TrackStream{attachedOf(compressed)});
  Checks checks(context);
  const ColumnLayout layout = checkCounts(context, checks, compressed, scratch.layout);
  checks.finish();
  decodeBlocks(context, blocks, counts.starts[2], AttachedStream{attachedOf(compressed), layout.tracks},
               UnattachedStream{
                   unattachedFieldsOf(compressed), layout.rows, padCountsOnDevice(context, scratch.padCounts), {}, {}});
}

void addShares(const FrameHeader& /*header*/, const Prologue& prologue, const AddShare& add) {
  std::size_t index = 0;
  const HostCompressedFrame types;
  forEachColumn([&](ColumnInfo column, const auto& /*view*/) { add(column.name, prologue.statistics[index++]); },
                types);
}

void includeScratch(PoolSizes& pools, const FrameHeader& header, bool encodes) {
  encodes ? includeEncodingScratch(pools, header) : pools.includeFor<DecodingScratch>(header);
}

}  // namespace

CodedBlocks openBlocks(const Context& context, const Prologue& prologue, UnmanagedView<const U8> bytes,
                       UnmanagedView<const IndexEntry> index, const DecodingScratch& scratch) {
  const TimedRegion region = context.region("ansTables");
  Choices choices{};
  context.copyToHost(&choices, slice(bytes, sizeof(Prologue), kChoiceBytes));
  buildTables(context, slice(bytes, sizeof(Prologue) + kChoiceBytes, prologue.tableBytes - kChoiceBytes),
              scratch.descriptions, scratch.slots);
  return {viewAs<const U16>(bytes), index, scratch.slots,
          Parameters::of(prologue.chargeBits, prologue.differences != 0, choices)};
}

Coder coder() { return {Method::interleaved, encode, decode, addShares, includeScratch}; }

}  // namespace tpczip::detail::ans::method2
