#pragma once

#include "cluster/record.hpp"
#include "execution/scratch.hpp"

namespace tpczip::detail {

/// All scratch memory of the filters.
struct FilterScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  U64 clusters;

  UnmanagedView<U32> rowStarts = buffer<U32>(kSectorRows + 1);
  UnmanagedView<U16> sectorRows = buffer<U16>(clusters);
  UnmanagedView<U8> marks = buffer<U8>(clusters);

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
