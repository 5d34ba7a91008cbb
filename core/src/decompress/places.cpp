#include "decompress/places.hpp"

#include "decompress/places_host.hpp"
#include "decompress/places_team.hpp"

namespace tpczip::detail {

ColumnLayout checkColumns(const Context& context, const DeviceCompressedFrame& compressed,
                          const DecompressionScratch& scratch) {
  const TimedRegion timed = context.region("checkColumns");
  Checks checks(context);
  model::checkColumns(checks, compressed);
  checkRowTimes(checks, compressed);
  ColumnLayout layout = checkCounts(context, checks, compressed, scratch.layout);
  checks.allBelow("rowA", compressed.rowA, kRows, "the number of rows");
  checks.allBelow("rowDiffA", compressed.rowDiffA, kRows, "the number of rows");
  checks.allBelow("sliceA", compressed.sliceA, kSectors, "the number of sectors");
  checks.finish();
  return layout;
}

AttachedPlaces placeAttached(const Context& context, const DeviceCompressedFrame& compressed, const Segments& tracks,
                             const Segments& kept, const DecompressionScratch& scratch) {
  const TimedRegion region = context.region("placeAttached");
  KOKKOS_ASSERT(context.holds(scratch) && kept.count == tracks.count && kept.total <= tracks.total);
  const AttachedPlaces attached{
      tracks, kept, scratch.places, {scratch.attachedStarts, kSectorRows, kept.total}, scratch.ranks};
  const bool differences = (compressed.header.nCompressionModes & kModeDifferences) != 0;
  const Placing job{attached, attachedOf(compressed), differences, scratch.attachedLengths};
  (context.kernels() == Kernels::team ? placeInTeams : placeOnHost)(context, job);
  scanLengths(context, scratch.attachedLengths, scratch.attachedStarts);
  return attached;
}

}  // namespace tpczip::detail
