#include "compress/tracks.hpp"

#include "execution/loops.hpp"

namespace tpczip::detail {
namespace {

/// floor(qPt * 127/20 + 127.5), arranged so that no step rounds and no compiler flag can change it.
KOKKOS_INLINE_FUNCTION U8 packQPt(float qPt) {
  if (isNan(qPt)) return 127;
  const auto scaled = static_cast<I32>(Kokkos::floor(static_cast<double>(clamped(qPt, -20.0F, 20.0F)) * 127));
  return static_cast<U8>((scaled + 2550) / 20);
}

}  // namespace

model::StrayCounts encodeTracks(const Context& context, const Input& input, const CompressionScratch& scratch,
                                const CompressionScratch::Late& late, const DeviceCompressedFrame& compressed) {
  const TimedRegion region = context.region("encodeTracks");
  KOKKOS_ASSERT(context.holds(scratch, late));
  KOKKOS_ASSERT(areApart(late.attached, late.model.workers, late.model.tables, late.model.strays.keptLengths));
  const FrameHeader& header = compressed.header;
  const Segments tracks{scratch.trackStarts, static_cast<U32>(header.nTracks), header.nAttachedClusters};
  const UnmanagedView<const U32> order = scratch.trackOrder;
  const AttachedViews columns = attachedOf(compressed);
  const auto firstFound = static_cast<U32>(header.nTracks - header.nFoundTracks);
  forEach(
      context, "tpczip::encodeTracks::qPt", firstFound, KOKKOS_LAMBDA(std::size_t stored) {
        // `orderTracks` lists only tracks that get a cluster.
        KOKKOS_ASSERT(tracks.length(static_cast<U32>(stored)) != 0);
        columns.qPt(stored) = packQPt(input.qPt(order(stored)));
      });
  context.copy(slice(columns.qPt, firstFound, header.nFoundTracks), slice(scratch.foundQPt, 0, header.nFoundTracks));
  const U32 stepMask = (header.nCompressionModes & kModeDifferences) != 0 ? ~U32{0} : 0;
  const model::ReachTable reach{compressed.reach, tracks.starts};
  return model::encode(context, header, {tracks, scratch.slotStarts, late.attached, columns, stepMask, reach},
                       late.model);
}

}  // namespace tpczip::detail
