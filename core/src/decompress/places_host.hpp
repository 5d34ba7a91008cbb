#pragma once

#include "decompress/places.hpp"
#include "execution/loops.hpp"

namespace tpczip::detail {

/// Each chunk of tracks counts for itself, so it needs no atomics.
struct PlacingTask : Placing {
  model::TrackChunks chunks;

  KOKKOS_FUNCTION void operator()(U32 /*worker*/, U32 chunk) const {
    const auto ownCounts = slice(ranks, U64{chunk} * kSectorRows, kSectorRows);
    const U32 keep = differences ? ~U32{0} : 0;
    for (U32 track = chunks.begin(chunk); track < chunks.end(chunk); ++track) {
      // `checkColumns` refuses an empty track, and no model loses a track's first cluster.
      KOKKOS_ASSERT(kept.length(track) != 0 && kept.length(track) <= tracks.length(track));
      U32 row = columns.firstRow(track);
      U32 sector = columns.firstSector(track);
      const std::size_t last = tracks.starts(track) + kept.length(track) - 1;
      for (std::size_t cluster = tracks.starts(track);; ++cluster) {
        places(cluster) = static_cast<U16>(placeOf(sector, row));
        ++ownCounts(sector * kRows + row);
        if (cluster == last) break;
        row = (row & keep) + columns.rowDiff(cluster - track);
        sector = (sector & keep) + columns.sectorDiff(cluster - track);
        if (row >= kRows || sector >= kSectors) [[unlikely]] {
          row %= kRows;
          sector %= kSectors;
        }
      }
    }
  }
};

inline void placeOnHost(const Context& context, const Placing& job) {
  const auto chunks = model::TrackChunks::of(context.workers(), job.tracks.count);
  context.fill(job.ranks, 0);
  forEachTask(context, "tpczip::placeAttached", chunks.count(), PlacingTask{job, chunks});
  forEach(
      context, "tpczip::placeAttached::ranks", kSectorRows, KOKKOS_LAMBDA(U32 row) {
        U32 sum = 0;
        for (std::size_t at = row; at < job.ranks.size(); at += kSectorRows) {
          const U32 count = job.ranks(at);
          job.ranks(at) = sum;
          sum += count;
        }
        job.rowLengths(row) = sum;
      });
}

}  // namespace tpczip::detail
