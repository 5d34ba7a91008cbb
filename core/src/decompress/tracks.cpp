#include "decompress/tracks.hpp"

#include "execution/loops.hpp"

namespace tpczip::detail {

model::StrayCounts decodeTracks(const Context& context, const DeviceCompressedFrame& compressed,
                                const AttachedPlaces& attached, const Segments& rows, const model::ReachTable& reach,
                                const DecompressionScratch::Late& late) {
  const TimedRegion region = context.region("decodeTracks");
  KOKKOS_ASSERT(context.holds(late));
  KOKKOS_ASSERT(areApart(late.records, late.model.workers, late.model.tables, late.model.strays.keptLengths));
  const Segments& recordRows = late.wholeRows ? rows : attached.rows;
  return model::decode(context, compressed.header,
                       {attachedOf(compressed), attached.tracks.starts, attached.kept, attached.places, attached.ranks,
                        recordRows.starts, late.records, reach},
                       late.model);
}

model::StrayCounts decodeInTrackOrder(const Context& context, const DeviceCompressedFrame& compressed,
                                      const Segments& tracks, const DecompressionScratch& scratch,
                                      const model::ModelScratch& modelScratch, UnmanagedView<Record> records,
                                      const model::ReachTable& reach) {
  const AttachedPlaces attached = placeAttached(context, compressed, tracks, tracks, scratch);
  const TimedRegion region = context.region("decodeTracks");
  const UnmanagedView<const U16> places = attached.places;
  model::StrayCounts strays = model::decode(
      context, compressed.header,
      {attachedOf(compressed), tracks.starts, tracks, places, attached.ranks, {}, records, reach}, modelScratch);
  forEach(
      context, "tpczip::decodeTracks::places", lengthOf(records),
      KOKKOS_LAMBDA(std::size_t cluster) { records(cluster).tag = places(cluster); });
  return strays;
}

void restoreTracks(const Context& context, const DeviceCompressedFrame& compressed, const Segments& kept,
                   const DeviceFrame& frame) {
  const TimedRegion region = context.region("restoreTracks");
  const UnmanagedView<const U8> packedQPt = compressed.qPtA;
  const UnmanagedView<float> qPt = frame.qPt;
  const UnmanagedView<U32> nHits = frame.nHits;
  forEach(
      context, "tpczip::restoreTracks", kept.count, KOKKOS_LAMBDA(U32 track) {
        qPt(track) = static_cast<float>((packedQPt(track) - 127) * 20.0 / 127);
        nHits(track) = kept.length(track);
      });
  // The columns run from a track's last hit to its first.
  const UnmanagedView<U32> hitCluster = frame.hitCluster;
  forEachTeam(
      context, "tpczip::restoreTracks::reverse", kept.count, {64}, KOKKOS_LAMBDA(const Team& team) {
        const U32 length = kept.length(team.league_rank());
        const auto hits = slice(hitCluster, kept.starts(team.league_rank()), length);
        acrossTeam(team, length / 2, [&](U32 at) { Kokkos::kokkos_swap(hits(at), hits(length - 1 - at)); });
      });
  context.fill(frame.ok, 1);
  context.fill(frame.looper, 0);
  context.fill(frame.hitState, 0);
}

}  // namespace tpczip::detail
