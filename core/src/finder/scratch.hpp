#pragma once

#include "compress/scratch.hpp"
#include "finder/follower.hpp"
#include "finder/pieces.hpp"

namespace tpczip::detail::finder {

/// A sector's sweep has room for one candidate and one follower for so many of its clusters, and a few more. A usual
/// sector's longest row has half as many. The finder passes over a row that does not fit.
inline constexpr U32 kClustersPerPlace = 40;
inline constexpr U32 kSparePlaces = 80;
inline constexpr U32 kMostPlaces = U32{1} << 20;
inline constexpr U32 kWordsPerPlace = Follower::kWords + 15;
/// Candidates that are repeated after the last, or only read to fill a vector.
inline constexpr U32 kCandidateOverhang = 80;
inline constexpr U32 kOverhangWords = 4 * kCandidateOverhang + 16;

struct FinderScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::late;
  U64 clusters;
  U64 places = clusters / kClustersPerPlace + kSectors * kSparePlaces;

  UnmanagedView<U32> rowWords = buffer<U32>(helix::Model::kRowWords * kRows);
  UnmanagedView<Point> points = buffer<Point>(clusters);
  UnmanagedView<I64> keys = buffer<I64>(mostChainsIn(clusters));  ///< A chain's origin, then an index.
  UnmanagedView<U32> firstKeys = buffer<U32>(kSectors);
  UnmanagedView<U32> keyCounts = buffer<U32>(kSectors);
  UnmanagedView<U32> pieceStarts = buffer<U32>(kSectors + 1);

  std::size_t firstShared = bytes;  ///< The sweep is done before its pieces are measured.
  UnmanagedView<U64> bids = buffer<U64>(places);
  UnmanagedView<U32> sweepWords = buffer<U32>(places * kWordsPerPlace + kSectors * kOverhangWords);
  UnmanagedView<Piece> pieces = sharedFrom<Piece>(firstShared, mostChainsIn(clusters));
};

}  // namespace tpczip::detail::finder
