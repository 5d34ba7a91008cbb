#pragma once

#include "models/models.hpp"
#include "sort/row_sort.hpp"
#include "vectors/plain.hpp"

namespace tpczip::detail {

// A track's origin is its first cluster's sector and time. The upper bits choose a bucket, which is then sorted.
inline constexpr U32 kOriginBitsInBucket = 14;
inline constexpr U32 kOriginBuckets = (kSectors * kTimeLimit) >> kOriginBitsInBucket;

/// The finder keeps at most one chain for so many clusters, and a few more in each sector.
inline constexpr U32 kClustersPerChain = 20;
inline constexpr U32 kSpareChains = 64;
inline U64 mostChainsIn(U64 clusters) { return clusters / kClustersPerChain + kSectors * kSpareChains; }

/// All scratch memory of `compress`, but for the finder's own.
struct CompressionScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::early;
  FrameShape shape;
  bool findsTracks = false;
  U64 mostFound = findsTracks ? mostChainsIn(shape.clusters) : 0;

  UnmanagedView<U32> inputRowStarts = buffer<U32>(kSectorRows + 1);
  UnmanagedView<U32> hitStarts = buffer<U32>(shape.tracks + 1);
  UnmanagedView<I32> padCounts = buffer<I32>(kRows);
  UnmanagedView<U32> rejectedOwners = buffer<U32>(shape.tracks / 32 + 1);
  UnmanagedView<U32> statuses = buffer<U32>(shape.clusters);
  UnmanagedView<U32> sortedUnattached = statuses;  ///< Once the statuses have been read for the last time.

  UnmanagedView<U32> origins = buffer<U32>(shape.tracks);
  UnmanagedView<U32> originRanks = buffer<U32>(shape.tracks);
  UnmanagedView<I64> originKeys = buffer<I64>(shape.tracks);
  UnmanagedView<U32> bucketSizes = buffer<U32>(kOriginBuckets);
  UnmanagedView<U32> bucketStarts = buffer<U32>(kOriginBuckets + 1);
  UnmanagedView<U32> trackOrder = origins;        ///< Once the keys are made.
  UnmanagedView<U32> trackLengths = originRanks;  ///< Likewise.
  UnmanagedView<U32> slotStarts = buffer<U32>(shape.tracks + mostFound + 1);
  UnmanagedView<U32> trackStarts = buffer<U32>(shape.tracks + mostFound + 1);
  UnmanagedView<U8> foundQPt = buffer<U8>(mostFound);
  UnmanagedView<U32> keptLengths = buffer<U32>(findsTracks ? shape.tracks + mostFound : 0);

  UnmanagedView<U32> rowLengths = buffer<U32>(kSectorRows);
  UnmanagedView<U32> rowStarts = buffer<U32>(kSectorRows + 1);

  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    U64 tracks;
    U64 slots;
    U64 unattached;
    U32 longestRow;  ///< In unattached clusters.

    UnmanagedView<Record> attached = buffer<Record>(slots + kMostLanes);
    std::size_t firstShared = bytes;  ///< The rows are done before the model runs.
    RowSortScratch sort{*this, unattached, longestRow};
    UnmanagedView<U32> unattachedClusters = buffer<U32>(sort.kernels == Kernels::team ? unattached : 0);
    model::ModelScratch model{*this, tracks, firstShared};
  };
};

}  // namespace tpczip::detail
