#pragma once

#include "cluster/record.hpp"
#include "execution/scratch.hpp"

namespace tpczip::detail {

/// All scratch memory of the filters.
struct FilterScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameShape shape;

  UnmanagedView<U32> rowStarts = buffer<U32>(kSectorRows + 1);
  UnmanagedView<U16> sectorRows = buffer<U16>(shape.clusters);
  UnmanagedView<U8> marks = buffer<U8>(shape.clusters);

  // For a frame with tracks.
  UnmanagedView<U32> newPlaces = buffer<U32>(shape.tracks != 0 ? shape.clusters : 0);
  UnmanagedView<U32> hitStarts = buffer<U32>(shape.tracks + 1);
  UnmanagedView<U32> trackMarks = buffer<U32>(shape.tracks);
  UnmanagedView<U32> trackRanks = buffer<U32>(shape.tracks + 1);
  UnmanagedView<U32> keptLengths = buffer<U32>(shape.tracks);
  UnmanagedView<U32> keptStarts = buffer<U32>(shape.tracks + 1);
  UnmanagedView<U32> keptTracks = buffer<U32>(shape.tracks);
  UnmanagedView<float> keptQPt = buffer<float>(shape.tracks);
  UnmanagedView<U32> keptHits = buffer<U32>(shape.hits);

  /// Laid out once for the search for noise bursts, and then for the compaction.
  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    static constexpr U32 kStacks = 4;
    U64 clusters;
    U64 timeBins;

    UnmanagedView<Record> kept = buffer<Record>(clusters);
    UnmanagedView<U32> faintCounts = sharedFrom<U32>(0, timeBins* kSectors* kStacks);
  };
};

}  // namespace tpczip::detail
