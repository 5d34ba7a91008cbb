#include "finder/finder.hpp"

#include "finder/joining.hpp"
#include "finder/sweep_host.hpp"
#include "finder/sweep_team.hpp"
#include "finder/trials_host.hpp"
#include "finder/trials_team.hpp"
#include "models/o2/clamps.hpp"
#include "sort/order.hpp"

namespace tpczip::detail {
namespace finder {
namespace {

void sortChains(const Context& context, const FinderScratch& scratch) {
  forEachTeam(
      context, "tpczip::findTracks::sort", kSectors, {256}, KOKKOS_LAMBDA(const Team& team) {
        const U32 count = scratch.keyCounts(team.league_rank());
        sortInTeam(team, slice(scratch.keys, scratch.firstKeys(team.league_rank()), count), Ascending{});
      });
}

/// Gives each chain consecutive slots among the points. Its key then has the first, and so has its first cluster's
/// status, added to kContested.
void placeChains(const Context& context, const FinderScratch& scratch, U32 count, UnmanagedView<U32> statuses) {
  Kokkos::parallel_scan(
      "tpczip::findTracks::placeChains", RangePolicy(context.exec(), 0, count),
      KOKKOS_LAMBDA(U32 piece, U32 & slot, bool isFinal) {
        I64& word = scratch.keyOf(piece);
        const ChainKey key{word};
        if (isFinal) {
          statuses(key.first()) = status::kContested + slot;
          word = ChainKey::of(0, slot, key.length()).word;
        }
        slot += key.length();
      });
}

/// Hands the slots on from row to row. To follow each chain's links would wait for memory at every step.
void layOutPoints(const Context& context, const Input& input, const FinderScratch& scratch,
                  UnmanagedView<U32> statuses) {
  forEachTeam(
      context, "tpczip::findTracks::layOut", kSectors, {256}, KOKKOS_LAMBDA(const Team& team) {
        const auto sector = static_cast<U32>(team.league_rank());
        for (U32 row = 0; row < kRows; ++row) {
          const U32 first = input.rows.starts(sector * kRows + row);
          const U32 length = input.rows.length(sector * kRows + row);
          if (length == 0) continue;
          acrossTeam(team, length, [&](U32 at) {
            const U32 cluster = first + at;
            const U32 slot = statuses(cluster) - status::kContested;
            if (slot >= status::kContested) return;
            scratch.points(slot) =
                Point::of(input.fields.fields(cluster), placeOf(sector, row), scratch.rarities(cluster));
            if (scratch.links(cluster) != kNoIndex) statuses(scratch.links(cluster)) = statuses(cluster) + 1;
          });
          team.team_barrier();
        }
      });
}

void measurePieces(const Context& context, const Chains& chains, const FinderScratch& scratch) {
  forEach(
      context, "tpczip::findTracks::measure", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 piece) {
        const ChainKey key{scratch.keyOf(piece)};
        chains.pieces(piece) = chains.measure(key.first(), key.length());
      });
}

void joinPieces(const Context& context, const Chains& chains) {
  forEach(
      context, "tpczip::findTracks::bid", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 piece) {
        const U64 gain = chooseSuccessor(chains, piece);
        const U32 successor = chains.pieces(piece).successor;
        if (successor != kNoIndex) Kokkos::atomic_max(&chains.pieces(successor).bid, gain << 32 | piece);
      });
  forEach(
      context, "tpczip::findTracks::join", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 index) {
        U32& successor = chains.pieces(index).successor;
        if (successor != kNoIndex && static_cast<U32>(chains.pieces(successor).bid) != index) successor = kNoIndex;
      });
}

/// No particle leaves one time and pad in row after row, but a pulser does, whose clusters cost less unattached.
void dropPulses(const Context& context, const Chains& chains) {
  Kokkos::parallel_for(
      "tpczip::findTracks::dropPulses", RangePolicy(context.exec(), 0, lengthOf(chains.pieces)),
      KOKKOS_LAMBDA(U32 index) {
        Piece& piece = chains.pieces(index);
        const Hit head = chains.points(piece.first).hit;
        bool repeats = true;
        for (U32 at = 1; at < lesser<U32>(piece.length, 4); ++at) {
          const Hit hit = chains.points(piece.first + at).hit;
          repeats = repeats && hit.time() == head.time() && hit.pad() == head.pad();
        }
        if (repeats && piece.length >= 4) piece.verdict = {};
      });
}

/// A frame's first track also costs a coder's blocks and tables, which a few chance chains do not repay.
void dropFewChains(const Context& context, const Chains& chains, const Scalar& storedTracks) {
  constexpr U64 kFirstTrackCost = 400 * 8 * 16;
  const Scalar profit = sumOver(
      context, "tpczip::findTracks::profit", lengthOf(chains.pieces),
      KOKKOS_LAMBDA(U32 piece) { return chains.pieces(piece).verdict.profit(); });
  if (context.valueOf(storedTracks) != 0 || context.valueOf(profit) > kFirstTrackCost) return;
  Kokkos::parallel_for(
      "tpczip::findTracks::drop", RangePolicy(context.exec(), 0, lengthOf(chains.pieces)),
      KOKKOS_LAMBDA(U32 piece) { chains.pieces(piece).verdict = {}; });
}

/// Appends the chains that pay to the stored tracks, of which `before` has the counts.
FoundTracks placeTracks(const Context& context, const Chains& chains, const FoundTracks& before,
                        const CompressionScratch& scratch) {
  const U32 count = lengthOf(chains.pieces);
  const FoundTracks after{context.newScalar(), {context.newScalar(), context.newScalar()}};
  const UnmanagedView<U32> slotStarts = scratch.slotStarts;
  const UnmanagedView<U32> trackStarts = scratch.trackStarts;
  const UnmanagedView<U8> qPt = scratch.foundQPt;
  Kokkos::parallel_scan(
      "tpczip::findTracks::place", RangePolicy(context.exec(), 0, count + 1),
      KOKKOS_LAMBDA(U32 at, U64 & tracksAndClusters, bool isFinal) {
        if (at != count && chains.pieces(at).verdict.length() == 0) return;
        const U64 tracks = tracksAndClusters >> 32;
        const auto clusters = static_cast<U32>(tracksAndClusters);
        const auto slot = static_cast<U32>(before.attached.slots() + clusters);
        if (isFinal) {
          slotStarts(before.count() + tracks) = slot;
          trackStarts(before.count() + tracks) = static_cast<U32>(before.attached.clusters() + clusters);
        }
        if (at != count) {
          Piece& piece = chains.pieces(at);
          tracksAndClusters += U64{1} << 32 | piece.verdict.length();
          if (!isFinal) return;
          piece.firstSlot = slot;
          qPt(tracks) = piece.verdict.qPt();
        } else if (isFinal) {
          after.count() = tracks;
          after.attached.slots() = slot;
          after.attached.clusters() = before.attached.clusters() + clusters;
        }
      });
  return after;
}

/// Each point's `looks` make way for its cluster's new status, which the cluster then fetches.
void attachTracks(const Context& context, const Chains& chains, UnmanagedView<U32> statuses) {
  forEach(
      context, "tpczip::findTracks::slots", lengthOf(chains.pieces), KOKKOS_LAMBDA(U32 index) {
        const Piece& head = chains.pieces(index);
        if (head.bid != 0) return;
        const U32 length = head.verdict.length();
        U32 rank = 0;
        for (U32 at = index; at != kNoIndex; at = chains.pieces(at).successor) {
          const auto points = slice(chains.points, chains.pieces(at).first, chains.pieces(at).length);
          for (U32 point = 0; point < lengthOf(points); ++point, ++rank)
            points(point).looks = rank < length ? status::kAttached + head.firstSlot + rank : status::kUnclaimed;
        }
      });
  forEach(
      context, "tpczip::findTracks::attach", lengthOf(statuses), KOKKOS_LAMBDA(std::size_t cluster) {
        const U32 slot = statuses(cluster) - status::kContested;
        const bool isChained = slot < status::kContested;
        const U32 word = chains.points(isChained ? slot : 0).looks;
        statuses(cluster) = isChained ? word : statuses(cluster);
      });
}

}  // namespace
}  // namespace finder

FoundTracks findTracks(const Context& context, const Input& input, const FrameHeader& header,
                       const Scalar& storedTracks, const AttachedCounts& attached, const CompressionScratch& scratch) {
  const TimedRegion region = context.region("findTracks");
  const auto own = context.scratch<finder::FinderScratch>(U64{input.clusterCount()});
  // The points replace the sweep's arrays while the links are still read. Only then do the pieces replace the links.
  KOKKOS_ASSERT(context.holds(scratch) && areApart(own.keys, own.links, own.bids, own.sweepWords));
  KOKKOS_ASSERT(areApart(own.keys, own.links, own.points) && areApart(own.keys, own.pieces, own.points));
  const auto helix = model::helix::modelOnDevice(context, header.solenoidBz, own.rowWords);
  const U32 timeLimit = header.hasO2Model() ? model::o2::timeLimitOf(header.maxTimeBin) : kTimeLimit;
  const finder::Sweeping job{input, scratch.statuses, timeLimit, helix, own};
  (context.kernels() == Kernels::team ? finder::sweepInTeams : finder::sweepOnHost)(context, job);

  const U64 pieces = context.valueOf(scanLengths(context, own.keyCounts, own.pieceStarts));
  if (pieces > kMaxTracks - input.trackCount()) return {context.newScalar(), attached};
  const finder::Chains chains{helix, own.points, slice(own.pieces, 0, pieces)};
  finder::sortChains(context, own);
  finder::placeChains(context, own, static_cast<U32>(pieces), scratch.statuses);
  finder::layOutPoints(context, input, own, scratch.statuses);
  finder::measurePieces(context, chains, own);
  finder::joinPieces(context, chains);
  (context.kernels() == Kernels::team ? finder::tryChainsInTeams : finder::tryChainsOnHost)(context, chains);
  finder::dropPulses(context, chains);
  finder::dropFewChains(context, chains, storedTracks);
  FoundTracks found = finder::placeTracks(context, chains, {storedTracks, attached}, scratch);
  finder::attachTracks(context, chains, scratch.statuses);
  return found;
}

void includeScratchOfFinder(PoolSizes& pools, U64 clusters) { pools.includeFor<finder::FinderScratch>(clusters); }

}  // namespace tpczip::detail
