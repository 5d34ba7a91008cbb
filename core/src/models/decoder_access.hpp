#pragma once

#include "cluster/records_soa.hpp"
#include "models/models.hpp"
#include "models/track_chunks.hpp"
#include "models/track_model.hpp"

namespace tpczip::detail::model {

/// The decoder's access: it reads a track's hits from the columns, and writes the decoded clusters to their rows.
template <class Model, Kernels kShape>
struct DecoderAccess : TrackDecoding {
  static constexpr bool kDecodes = true;
  static constexpr const char* kLabel = "tpczip::decodeTracks";

  [[nodiscard]] KOKKOS_FUNCTION DecoderAccess forChunk(U32 chunk) const {
    DecoderAccess access = *this;
    access.ranks = slice(ranks, U64{chunk} * kSectorRows, kSectorRows);
    return access;
  }

  [[nodiscard]] KOKKOS_FUNCTION Track track(U32 index) const {
    return {index, kept.length(index), columns.qPt(index), trackStarts(index), kept.starts(index)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit hitAt(std::size_t cluster, U32 time, U32 pad) const {
    const FieldViews& fields = columns.fields;
    const U32 traits = Hit::traitsOf(fields.flags(cluster), fields.sigmaPad(cluster), fields.sigmaTime(cluster));
    return Hit{traits << 24, U32{places(cluster)} << 16}.at(time, pad);
  }

  [[nodiscard]] KOKKOS_FUNCTION Hit first(const Track& track) const {
    return hitAt(track.firstCluster, columns.firstTime(track.index), columns.firstPad(track.index));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit load(const Track& track, std::size_t j) const {
    const std::size_t cluster = std::size_t{track.firstCluster} + j;
    const std::size_t residual = cluster - track.index - 1;
    const Hit hit = hitAt(cluster, columns.fields.time(residual), columns.fields.pad(residual));
    return hit.withIf(Model::kMayStray && columns.sectorDiff(residual) >= kSectors, Hit::kNewLeg);
  }

  template <class W>
  KOKKOS_FUNCTION void loadRun(const Track& track, U32* times, U32* pads) const {
    times[0] = 0;
    pads[0] = first(track).padPlace;
    inWholeVectors(1, track.length, [&](std::size_t j) {
      const Hit hit = load(track, j);
      times[j] = hit.timeTraits;
      pads[j] = hit.padPlace;
    });
  }

  template <class W>
  KOKKOS_FUNCTION void storeRun(const Track& track, U32* times, U32* pads) const {
    times[0] = first(track).timeTraits;
    pads[0] = first(track).padPlace;
    alignas(64) U32 words[4 * kLongestRun];
    alignas(64) U32 rows[kLongestRun];
    const RecordsSoA run{{words, kLongestRun}};
    inWholeVectors(0, track.length, [&](std::size_t j) {
      const Hit hit{times[j], pads[j]};
      run.set(j, recordOf(track, j, hit, 0));
      rows[j] = sectorRowAt(hit.place());
    });
    // Apart, or they would be counted in 64 bits.
    U32 tag = track.firstRecord;
    for (std::size_t first = 0; first < track.length; first += 32)
      forExactly<32>(first, [&](std::size_t j) { words[3 * kLongestRun + j] = tag++; });
    // Slots first, so that the loads of the cursors never wait for a store to an address that is not known yet.
    for (std::size_t j = 0; j < track.length; ++j) {
      rows[j] = takeSlot(rows[j], track.firstCluster + j);
      // A sector's rows are more streams than the hardware's prefetcher follows.
      prefetch(records.data() + rows[j] + 4);
    }
    if (track.length < W::kLanes) {
      for (std::size_t j = 0; j < track.length; ++j) records(rows[j]) = run[j];
      return;
    }
    Record* const to = records.data();
    for (std::size_t j = 0; j < track.length; j += W::kLanes) {
      const std::size_t first = lesser<std::size_t>(j, track.length - W::kLanes);
      W::join(words + first, kLongestRun, [&](std::size_t at) { return &to[rows[first + at]].timeFlags; });
    }
  }

  KOKKOS_FUNCTION void storeFirst(const Track& track) const { store(track, 0, first(track), 0); }

  KOKKOS_FUNCTION void store(const Track& track, U32 j, Hit hit, U32 /*previousPlace*/) const {
    records(takeSlot(sectorRowAt(hit.place()), track.firstCluster + j)) =
        recordOf(track, j, hit, track.firstRecord + j);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record recordOf(const Track& track, std::size_t j, Hit hit, U32 tag) const {
    return columns.fields.loadAttributes(track.firstCluster + j, tag).at(hit.time(), hit.pad());
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 takeSlot(std::size_t row, std::size_t cluster) const {
    if (rowStarts.size() == 0) return static_cast<U32>(cluster);
    const U32 slot = rowStarts(row) + (kShape == Kernels::team ? ranks(cluster) : ranks(row)++);
    // `placeAttached` has counted this cluster in this row.
    KOKKOS_ASSERT(slot < rowStarts(row + 1));
    return slot;
  }
};

}  // namespace tpczip::detail::model
