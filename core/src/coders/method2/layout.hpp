#pragma once

#include "coders/coders.hpp"
#include "coders/method2/block.hpp"
#include "coders/method2/tables.hpp"
#include "frame/device_checks.hpp"

// Where the parts of a frame lie, in its bytes and in scratch memory.
namespace tpczip::detail::ans::method2 {

struct IndexEntry {
  U64 checksum;
  U32 end;    ///< In units of 8 bytes, from the start of the frame.
  U32 words;  ///< Of 16 bits, which lie just before that.
  U32 first;  ///< The first and the last row or track that the block has something of.
  U32 last;
};

inline constexpr U32 kWordsInUnit = 4;
inline constexpr U32 kLeastBlockWords = 2 * kLanes;
/// These zeros after the last block let a decoder fetch a word for every lane at any time.
inline constexpr U32 kTailBytes = 2 * kLanes;
inline constexpr U32 kChoiceBytes = sizeof(Choices);

/// The blocks of the four streams: rows, tracks, attached and unattached clusters.
struct BlockCounts {
  std::array<U32, 5> starts{};
  U64 mostEntries = 0;  ///< In a block.

  explicit BlockCounts(const FrameHeader& header) {
    const std::array<U64, 4> entries{kSectorRows, header.nTracks, header.nAttachedClusters, header.nUnattachedClusters};
    for (std::size_t stream = 0; stream < entries.size(); ++stream) {
      starts[stream + 1] = starts[stream] + Block::countFor(entries[stream]);
      mostEntries = greater(mostEntries, lesser<U64>(entries[stream], kBlockEntries));
    }
  }

  [[nodiscard]] U32 total() const { return starts.back(); }
};

/// Offsets in a frame's bytes.
struct Sections {
  std::size_t index;
  std::size_t headChecksum;
  std::size_t blocks;

  Sections(U64 tableBytes, const BlockCounts& counts)
      : index(sizeof(Prologue) + tableBytes),
        headChecksum(index + sizeof(IndexEntry) * counts.total()),
        blocks(headChecksum + kChecksumBytes) {}
};

/// What both directions have.
struct CoderScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameHeader header;

  BlockCounts counts{header};
  ColumnLayout::Starts layout{*this, header};
  UnmanagedView<I32> padCounts = buffer<I32>(kRows);
  TableScratch descriptions{*this};
};

/// False for columns that no decoder accepts, and if the result would be no smaller than the columns.
bool encode(const Context& context, const DeviceCompressedFrame& compressed, Bytes<DeviceSpace>& coded);
void includeEncodingScratch(PoolSizes& pools, const FrameHeader& header);

}  // namespace tpczip::detail::ans::method2
