#include "decompress/places.hpp"

#include "model/track_chunks.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {
namespace {

struct PlaceWalker {
  AttachedPointers columns;
  Segments tracks;
  Segments kept;
  bool differences;
  model::TrackChunks chunks;
  U16* places;
  U32* counts;

  /// The `host` shape: each chunk counts for itself, so it needs no atomics.
  KOKKOS_FUNCTION void operator()(U32 /*worker*/, U32 chunk) const {
    U32* const ownCounts = counts + std::size_t{chunk} * kSectorRows;
    const U32 keep = differences ? ~U32{0} : 0;
    for (U32 track = chunks.begin(chunk); track < chunks.end(chunk); ++track) {
      U32 row = columns.firstRow[track];
      U32 sector = columns.firstSector[track];
      const std::size_t last = tracks.starts[track] + kept.length(track) - 1;
      for (std::size_t cluster = tracks.starts[track];; ++cluster) {
        places[cluster] = static_cast<U16>(placeOf(sector, row));
        ++ownCounts[sector * kRows + row];
        if (cluster == last) break;
        row = (row & keep) + columns.rowDiff[cluster - track];
        sector = (sector & keep) + columns.sectorDiff[cluster - track];
        if (row >= kRows || sector >= kSectors) [[unlikely]] {
          row %= kRows;
          sector %= kSectors;
        }
      }
    }
  }

  /// The `team` shape: a team scans a track's steps, those of the sector in the upper half of a word.
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const auto track = static_cast<U32>(team.league_rank());
    const U32 first = tracks.starts[track];
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, kept.length(track)), [&](U32 j, U64& sum, bool isFinal) {
      const U32 residual = first + j - track - 1;
      const U64 step = j == 0 ? U64{columns.firstSector[track]} << 32 | columns.firstRow[track]
                              : U64{columns.sectorDiff[residual]} << 32 | columns.rowDiff[residual];
      sum += step;
      if (!isFinal) return;
      const U64 both = differences ? sum : step;
      const U32 place = placeOf(static_cast<U32>(both >> 32) % kSectors, static_cast<U32>(both) % kRows);
      places[first + j] = static_cast<U16>(place);
      Kokkos::atomic_inc(counts + sectorRowAt(place));
    });
  }
};

}  // namespace

void checkPlaces(const Launcher& launcher, const DeviceCompressedFrame& compressed) {
  checkBelow(launcher, "rowA", compressed.rowA, kRows, "the number of rows");
  checkBelow(launcher, "rowDiffA", compressed.rowDiffA, kRows, "the number of rows");
  checkBelow(launcher, "sliceA", compressed.sliceA, kSectors, "the number of sectors");
  if (compressed.header.hasO2Model()) {
    checkBelow(launcher, "sliceLegDiffA", compressed.sliceLegDiffA, 2 * kSectors, "the sectors, on either leg");
    return;
  }
  checkBelow(launcher, "sliceLegDiffA", compressed.sliceLegDiffA, kSectors, "the number of sectors");
  checkBelow(launcher, "qPtA", compressed.qPtA, 255, "254 stands for qPt = 20");
}

AttachedPlaces placeAttached(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& tracks,
                             const Segments& kept) {
  const Stage stage = launcher.stage("placeAttached");
  const auto chunks = model::TrackChunks::of(launcher, tracks.count);
  const U32 tables = launcher.teams() ? 1 : chunks.count();
  U32* const counts = launcher.zeroedScratch<U32>("rowCursors", std::size_t{tables} * kSectorRows);
  const PlaceWalker walker{attachedOf(compressed),
                           tracks,
                           kept,
                           (compressed.header.nCompressionModes & kModeDifferences) != 0,
                           chunks,
                           launcher.scratch<U16>(kClusterScratch, tracks.total),
                           counts};
  if (launcher.teams()) {
    forEachTeam(launcher, "tpczip::placeAttached", tracks.count, {64}, walker);
  } else {
    forEachTask(launcher, "tpczip::placeAttached", tables, walker);
  }

  U32* const totals = launcher.scratch<U32>("attachedCounts", kSectorRows);
  forEach(
      launcher, "tpczip::placeAttached::cursors", kSectorRows, KOKKOS_LAMBDA(U32 row) {
        U32 sum = 0;
        for (std::size_t table = 0; table < tables; ++table) {
          const U32 count = counts[table * kSectorRows + row];
          counts[table * kSectorRows + row] = sum;
          sum += count;
        }
        totals[row] = sum;
      });
  return {kept, walker.places, segmentsOf(launcher, "attachedRows", totals, kSectorRows), counts};
}

}  // namespace tpczip::detail
