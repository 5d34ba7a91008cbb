#include "finder/finder.hpp"

#include "finder/sweep_host.hpp"
#include "finder/sweep_team.hpp"
#include "models/o2/clamps.hpp"
#include "sort/network_sort.hpp"

namespace tpczip::detail {
namespace finder {
namespace {

constexpr I64 kNoTrack = I64{1} << 62;

void sortEachSector(const Context& context, UnmanagedView<I64> keys, UnmanagedView<const U32> firsts,
                    UnmanagedView<const U32> counts) {
  forEachTeam(
      context, "tpczip::findTracks::sort", kSectors, {256}, KOKKOS_LAMBDA(const Team& team) {
        const int sector = team.league_rank();
        sortInTeam(team, slice(keys, firsts(sector), counts(sector)), counts(sector), Ascending{});
      });
}

void measurePieces(const Context& context, const Chains& chains, const FinderScratch& scratch) {
  sortEachSector(context, scratch.keys, scratch.firstKeys, scratch.keyCounts);
  const Segments sectors{scratch.pieceStarts, kSectors};
  forEach(
      context, "tpczip::findTracks::measure", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 piece) {
        const U32 sector = sectors.holding(piece);
        const I64 key = scratch.keys(scratch.firstKeys(sector) + piece - sectors.starts(sector));
        chains.pieces(piece) = chains.measure(static_cast<U32>(key));
      });
}

void joinPieces(const Context& context, const Chains& chains) {
  forEach(
      context, "tpczip::findTracks::bid", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 piece) {
        const U64 gain = chains.chooseSuccessor(piece);
        const U32 successor = chains.pieces(piece).successor;
        if (successor != kNoIndex) Kokkos::atomic_max(&chains.pieces(successor).bid, gain << 32 | piece);
      });
  forEach(
      context, "tpczip::findTracks::join", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 index) {
        Piece& piece = chains.pieces(index);
        if (piece.successor == kNoIndex) return;
        const Piece& next = chains.pieces(piece.successor);
        if (static_cast<U32>(next.bid) == index) {
          chains.points(piece.tail).next = next.head;
        } else {
          piece.successor = kNoIndex;
        }
      });
}

/// Leaves each track in its first piece, and those pieces in the keys, in the order in which they are stored.
void pruneChains(const Context& context, const Chains& chains, const FinderScratch& scratch) {
  const UnmanagedView<I64> keys = scratch.keys;
  forEach(
      context, "tpczip::findTracks::prune", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 index) {
        Piece& piece = chains.pieces(index);
        keys(index) = kNoTrack;
        if (piece.bid != 0) return;
        const Chains::Track track = chains.prune(index);
        if (track.length == 0) return;
        piece.head = track.head;
        piece.length = static_cast<U8>(track.length);
        piece.qPt = static_cast<U8>(track.qPt);
        const Point& first = chains.points(track.head);
        keys(index) = I64{first.sector() * kTimeLimit + first.hit.time()} << 32 | index;
      });
  sortEachSector(context, keys, scratch.pieceStarts, scratch.keyCounts);
}

FoundTracks storeTracks(const Context& context, const Chains& chains, UnmanagedView<const I64> keys,
                        const FoundTracks& before, const CompressionScratch& scratch) {
  const U32 count = lengthOf(chains.pieces);
  const FoundTracks after{context.newScalar(), {context.newScalar(), context.newScalar()}};
  const UnmanagedView<U32> slotStarts = scratch.slotStarts;
  const UnmanagedView<U32> trackStarts = scratch.trackStarts;
  const UnmanagedView<U8> qPt = scratch.foundQPt;
  Kokkos::parallel_scan(
      "tpczip::findTracks::place", RangePolicy(context.exec(), 0, count + 1),
      KOKKOS_LAMBDA(U32 at, U64 & tracksAndClusters, bool isFinal) {
        if (at != count && keys(at) == kNoTrack) return;
        const U64 tracks = tracksAndClusters >> 32;
        const auto clusters = static_cast<U32>(tracksAndClusters);
        const auto slot = static_cast<U32>(before.attached.slots() + clusters);
        if (isFinal) {
          slotStarts(before.count() + tracks) = slot;
          trackStarts(before.count() + tracks) = static_cast<U32>(before.attached.clusters() + clusters);
        }
        if (at != count) {
          Piece& piece = chains.pieces(static_cast<U32>(keys(at)));
          tracksAndClusters += U64{1} << 32 | piece.length;
          if (isFinal) piece.firstSlot = slot, qPt(tracks) = piece.qPt;
        } else if (isFinal) {
          after.count() = tracks;
          after.attached.slots() = slot;
          after.attached.clusters() = before.attached.clusters() + clusters;
        }
      });

  const UnmanagedView<U32> statuses = scratch.statuses;
  forEach(
      context, "tpczip::findTracks::attach", count, KOKKOS_LAMBDA(U32 at) {
        if (keys(at) == kNoTrack) return;
        const Piece& piece = chains.pieces(static_cast<U32>(keys(at)));
        U32 cluster = piece.head;
        for (U32 rank = 0; rank < piece.length; ++rank, cluster = chains.after(cluster))
          statuses(cluster) = status::kAttached + piece.firstSlot + rank;
      });
  return after;
}

}  // namespace
}  // namespace finder

FoundTracks findTracks(const Context& context, const Input& input, const FrameHeader& header,
                       const Scalar& storedTracks, const AttachedCounts& attached, const CompressionScratch& scratch) {
  const TimedRegion region = context.region("findTracks");
  const auto own = context.scratch<finder::FinderScratch>(U64{input.clusterCount()});
  const auto helix = model::helix::modelOnDevice(context, header.solenoidBz, own.rowWords);
  const U32 timeLimit = header.hasO2Model() ? model::o2::timeLimitOf(header.maxTimeBin) : kTimeLimit;
  const finder::Sweeping job{input, scratch.statuses, timeLimit, helix, own};
  (context.kernels() == Kernels::team ? finder::sweepInTeams : finder::sweepOnHost)(context, job);

  const U64 pieces = context.valueOf(scanLengths(context, own.keyCounts, own.pieceStarts));
  if (pieces > kMaxTracks - input.trackCount()) return {context.newScalar(), attached};
  const finder::Chains chains{helix, own.points, slice(own.pieces, 0, pieces)};
  finder::measurePieces(context, chains, own);
  finder::joinPieces(context, chains);
  finder::pruneChains(context, chains, own);
  return finder::storeTracks(context, chains, own.keys, {storedTracks, attached}, scratch);
}

void includeScratchOfFinder(PoolSizes& pools, U64 clusters) { pools.includeFor<finder::FinderScratch>(clusters); }

}  // namespace tpczip::detail
