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
inline constexpr U32 kWordsPerPlace = Follower::kWords + 20;  ///< What SectorSweep takes.
/// Candidates that are repeated after the last, or only read to fill a vector.
inline constexpr U32 kCandidateOverhang = 80;
inline constexpr U32 kOverhangWords = 4 * kCandidateOverhang + 16;

/// A chain as the sweep reports it, in the order of its first cluster's time.
struct ChainKey {
  I64 word;

  KOKKOS_FORCEINLINE_FUNCTION static ChainKey of(U32 time, U32 first, U32 length) {
    return {I64{time} << 38 | I64{first} << 8 | length};
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 first() const { return lowBits(static_cast<U32>(word >> 8), 30); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 length() const { return static_cast<U32>(word & 0xFF); }
};

struct FinderScratch : ScratchLayout {
  static constexpr Pool kPool = Pool::late;
  U64 clusters;
  U64 places = clusters / kClustersPerPlace + kSectors * kSparePlaces;

  UnmanagedView<U32> rowWords = buffer<U32>(helix::Model::kRowWords * kRows);
  UnmanagedView<U8> rarities = buffer<U8>(clusters);
  UnmanagedView<I64> keys = buffer<I64>(mostChainsIn(clusters));  ///< By which chains are sorted.
  UnmanagedView<U32> firstKeys = buffer<U32>(kSectors);
  UnmanagedView<U32> keyCounts = buffer<U32>(kSectors);
  UnmanagedView<U32> pieceStarts = buffer<U32>(kSectors + 1);

  std::size_t firstOfLinks = bytes;
  UnmanagedView<U32> links = buffer<U32>(clusters);  ///< To the next cluster of the chain, in a later row; or kNoIndex.
  UnmanagedView<Piece> pieces = sharedFrom<Piece>(firstOfLinks, mostChainsIn(clusters));  ///< After the links.

  std::size_t firstOfSweep = bytes;
  UnmanagedView<U64> bids = buffer<U64>(places);
  UnmanagedView<U32> sweepWords = buffer<U32>(places * kWordsPerPlace + kSectors * kOverhangWords);
  UnmanagedView<Point> points = sharedFrom<Point>(firstOfSweep, clusters);  ///< After the sweep, chain by chain.

  [[nodiscard]] KOKKOS_FUNCTION I64& keyOf(U32 piece) const {
    const U32 sector = Segments{pieceStarts, kSectors}.holding(piece);
    return keys(firstKeys(sector) + piece - pieceStarts(sector));
  }
};

}  // namespace tpczip::detail::finder
