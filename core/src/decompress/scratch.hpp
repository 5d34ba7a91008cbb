#pragma once

#include "models/models.hpp"
#include "models/track_chunks.hpp"
#include "sort/row_sort.hpp"

namespace tpczip::detail {

/// All scratch memory of `decompress`, but for its filters.
struct DecompressionScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameHeader header;

  ColumnLayout::Starts layout{*this, header};
  UnmanagedView<U32> keptStarts = buffer<U32>(header.nTracks + 1);
  UnmanagedView<U16> places = buffer<U16>(header.nAttachedClusters);
  UnmanagedView<U32> ranks =
      buffer<U32>(kernels == Kernels::team
                      ? header.nAttachedClusters
                      : U64{model::TrackChunks::of(workers, static_cast<U32>(header.nTracks)).count()} * kSectorRows);
  UnmanagedView<U32> attachedLengths = buffer<U32>(kSectorRows);
  UnmanagedView<U32> attachedStarts = buffer<U32>(kSectorRows + 1);
  UnmanagedView<U32> rowStarts = buffer<U32>(kSectorRows + 1);

  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    U64 tracks;
    U64 attached;
    U64 clusters;
    U32 longestRow;

    /// The `team` kernels gather whole rows here, and the `host` kernels only the attached clusters.
    bool wholeRows = rowKernelsFor(kernels, longestRow) == Kernels::team;
    UnmanagedView<Record> records = buffer<Record>(wholeRows ? clusters : attached);
    std::size_t firstShared = bytes;  ///< The model is done before the rows are sorted.
    RowSortScratch sort{*this, clusters, longestRow};
    UnmanagedView<U32> sorted = buffer<U32>(wholeRows ? clusters : 0);
    model::ModelScratch model{*this, tracks, firstShared};
  };
};

}  // namespace tpczip::detail
