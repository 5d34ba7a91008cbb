#include <algorithm>
#include <array>

#include "cluster/digest.hpp"
#include "decompress/decompress.hpp"
#include "decompress/tally.hpp"
#include "decompress/tracks.hpp"
#include "execution/loops.hpp"
#include "recoding/found_clusters.hpp"
#include "recoding/scratch.hpp"
#include "tpczip/internal/recoding.hpp"

namespace tpczip::detail {
namespace recoding {
namespace {

struct ClusterSums {
  Scalar hashes;
  Scalar tally;
};

ClusterSums sumsOfAttached(const Context& context, UnmanagedView<const Record> attached) {
  return {sumOver(
              context, "tpczip::surveyClusters::hashes", lengthOf(attached),
              KOKKOS_LAMBDA(std::size_t at) { return clusterHash(attached(at), sectorRowAt(attached(at).tag)); }),
          sumOver(
              context, "tpczip::surveyClusters::witnesses", lengthOf(attached),
              KOKKOS_LAMBDA(std::size_t at) { return tallyOf(attached(at)); })};
}

ClusterSums sumsOfUnattached(const Context& context, const UnattachedRows& rows) {
  const ClusterSums sums{context.newScalar(), context.newScalar()};
  Kokkos::parallel_for(
      "tpczip::surveyClusters::rows", RangePolicy(context.exec(), 0, kSectorRows), KOKKOS_LAMBDA(U32 row) {
        U64 hashes = 0;
        U64 tally = 0;
        rows.read(row, [&](U32 /*at*/, const Record& record) {
          hashes += clusterHash(record, row);
          tally += tallyOf(record);
        });
        Kokkos::atomic_add(&sums.hashes(), hashes);
        Kokkos::atomic_add(&sums.tally(), tally);
      });
  return sums;
}

/// O2's decoder takes times modulo 2^24, and a qPtA that tpczip's model refuses. Its encoder writes neither.
bool hasOnlyEncodedValues(const Context& context, const DeviceCompressedFrame& compressed) {
  constexpr U32 kQPtLimit = 255;
  const std::array firsts{firstAtLeast<U32>(context, compressed.timeA, kTimeLimit),
                          firstAtLeast<U32>(context, compressed.timeResA, kTimeLimit),
                          firstAtLeast<U8>(context, compressed.qPtA, kQPtLimit)};
  return std::ranges::none_of(firsts, [&](const Scalar& first) { return foundIndex(context, first).has_value(); });
}

}  // namespace
}  // namespace recoding

std::optional<Survey> surveyColumns(const ExecSpace& exec, DeviceCompressedFrame& compressed, Workspace& workspace,
                                    Recoding& memory) {
  const Context context(exec, workspace);
  checkLengths(compressed);
  const FrameHeader& header = compressed.header;
  const auto scratch = context.scratch<DecompressionScratch>(header);
  const ColumnLayout layout = checkColumns(context, compressed, scratch);
  memory.attached.allocate(exec, (header.nAttachedClusters + recoding::kSpareRecords) * sizeof(Record));
  const auto attached = slice(viewAs<Record>(memory.attached.view), 0, header.nAttachedClusters);
  const auto late = context.scratch<recoding::TrackScratch>(header.nTracks);
  const model::ReachTable reach{roomForReach(compressed), layout.tracks.starts};
  compressed.knowsReach = false;
  const model::StrayCounts strays =
      decodeInTrackOrder(context, compressed, layout.tracks, scratch, late.model, attached, reach);

  const TimedRegion region = context.region("surveyClusters");
  const recoding::ClusterSums onTracks = recoding::sumsOfAttached(context, attached);
  const recoding::ClusterSums others = recoding::sumsOfUnattached(context, {compressed, layout.rows.starts});
  const bool isReversible = recoding::hasOnlyEncodedValues(context, compressed);
  if (context.valueOf(strays.lost) != 0 || context.valueOf(strays.clamped) != 0) return std::nullopt;
  compressed.knowsReach = reach.words.size() != 0;
  return Survey{context.valueOf(onTracks.hashes) + context.valueOf(others.hashes),
                witnessesOf(context.valueOf(onTracks.tally), context.valueOf(others.tally)), isReversible};
}

}  // namespace tpczip::detail
