#pragma once

#include "coders/ans/lane_writer.hpp"
#include "coders/ans/streams.hpp"
#include "coders/coders.hpp"
#include "frame/device_checks.hpp"
#include "tpczip/scan_types.hpp"

// Method 1: rANS with a stream to each lane. Here are its two directions, and all their scratch memory.
namespace tpczip::detail::ans {

/// False for columns that no decoder accepts, and if the result would be no smaller than the columns.
bool writeLanes(const Context& context, const DeviceCompressedFrame& compressed, Bytes<DeviceSpace>& coded);
void readLanes(const Context& context, const FrameHeader& header, const Prologue& prologue,
               UnmanagedView<const U8> bytes, DeviceCompressedFrame& compressed);

/// Over a frame's four streams.
struct BlockCounts {
  U32 lanes = 0;
  U32 blocks = 0;
  U32 mostInAStream = 0;

  explicit BlockCounts(const FrameHeader& header) {
    for (const U64 streamLanes :
         {divideUp<U64>(kSectorRows, RowStream::kLaneLength), divideUp<U64>(header.nTracks, TrackStream::kLaneLength),
          divideUp<U64>(header.nAttachedClusters, AttachedStream::kLaneLength),
          divideUp<U64>(header.nUnattachedClusters, UnattachedStream::kLaneLength)}) {
      const U32 streamBlocks = divideUp(static_cast<U32>(streamLanes), kLanes);
      lanes += static_cast<U32>(streamLanes);
      blocks += streamBlocks;
      mostInAStream = greater(mostInAStream, streamBlocks);
    }
  }
};

/// What both directions have.
struct CoderScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameHeader header;

  BlockCounts counts{header};
  U32 coders = blockWorkers(*this, counts.mostInAStream);
  ColumnLayout::Starts layout{*this, header};
  UnmanagedView<I32> padCounts = buffer<I32>(kRows);
  UnmanagedView<U32> blockSizes = buffer<U32>(counts.blocks);
  UnmanagedView<U32> blockStarts = buffer<U32>(counts.blocks + 1);
  UnmanagedView<U8> workerMemory = buffer<U8>(kernels == Kernels::host ? kBlockWorkerBytes * coders : 0);
  TableScratch descriptions{*this};
};

struct DecodingScratch : CoderScratch {
  DecodingScratch(const ScratchLayout& base, const FrameHeader& frame) : CoderScratch{base, frame} {}

  UnmanagedView<DecoderTable> tables = buffer<DecoderTable>(kTables);
};

struct EncodingScratch : CoderScratch {
  /// Teams share a histogram, with atomics. Several of them spread the traffic on the common symbols.
  static constexpr U32 kMostTeamHistograms = 32;

  EncodingScratch(const ScratchLayout& base, const FrameHeader& frame) : CoderScratch{base, frame} {}

  U64 looseLanes = divideUp<U64>(header.nUnattachedClusters, UnattachedStream::kLaneLength);
  UnmanagedView<Position> laneStarts = buffer<Position>(looseLanes + kLanes);
  UnmanagedView<ScanItem<Position>> laneTails = buffer<ScanItem<Position>>(looseLanes);
  UnmanagedView<U16> descriptionWords = buffer<U16>(U64{kTables} * kMostDescriptionWords);
  UnmanagedView<U8> tableBytes = buffer<U8>(kDirectoryBytes + sizeof(U16) * (U64{kTables} * kMostDescriptionWords + 1));
  UnmanagedView<SymbolCode> codes = buffer<SymbolCode>(kTableEntries);
  UnmanagedView<U32> blockPlaces = buffer<U32>(counts.blocks);
  UnmanagedView<U64> bitsByField = buffer<U64>(kFields);
  std::size_t firstShared = bytes;  ///< The tables are made before any block is.
  UnmanagedView<U32> histograms =
      buffer<U32>(kTableEntries * (kernels == Kernels::team ? lesser(coders, kMostTeamHistograms) : coders));
  UnmanagedView<BlockDraft> drafts = sharedFrom<BlockDraft>(firstShared, coders);

  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    U64 words;

    UnmanagedView<U32> staged = buffer<U32>(words);
  };
};

}  // namespace tpczip::detail::ans
