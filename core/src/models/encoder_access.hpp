#pragma once

#include "cluster/records_soa.hpp"
#include "models/models.hpp"
#include "models/track_chunks.hpp"
#include "models/track_model.hpp"

namespace tpczip::detail::model {

/// The encoder's access: it reads a track's hits from the attached records, and writes the residuals to the columns.
template <class Model, Kernels kShape>
struct EncoderAccess : TrackEncoding {
  static constexpr bool kDecodes = false;
  static constexpr const char* kLabel = "tpczip::encodeTracks";

  [[nodiscard]] KOKKOS_FUNCTION EncoderAccess forChunk(U32 /*chunk*/) const { return *this; }

  [[nodiscard]] KOKKOS_FUNCTION Track track(U32 index) const {
    return {index, tracks.length(index), columns.qPt(index), tracks.starts(index), slotStarts(index)};
  }

  [[nodiscard]] KOKKOS_FUNCTION Hit first(const Track& track) const {
    return Hit::of(attached(track.firstRecord), attached(track.firstRecord).tag);
  }

  /// The model needs only a cluster's position, so the rest goes to the columns at once.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit take(const Track& track, std::size_t j, const Record& record) const {
    columns.fields.storeAttributes(track.firstCluster + j, record);
    return Hit::of(record, record.tag).withIf(Model::kMayStray && (record.tag & kNewLegTag) != 0, Hit::kNewLeg);
  }

  [[nodiscard]] KOKKOS_FUNCTION Hit load(const Track& track, U32 j) const {
    return take(track, j, attached(track.firstRecord + j));
  }

  template <class W>
  KOKKOS_FUNCTION void loadRun(const Track& track, U32* times, U32* pads) const {
    alignas(64) U32 words[4 * kLongestRun];
    const RecordsSoA records{{words, kLongestRun}};
    // The free slots between tracks hide from the hardware's prefetcher that the records are read in order.
    constexpr std::size_t kAhead = 256;
    const Record* const first = slice(attached, track.firstRecord, track.length).data();
    for (std::size_t j = 0; j < track.length + 24; j += 4) prefetch(first + kAhead + j);
    records.fill<W>(first, track.length);
    inWholeVectors(0, track.length, [&](std::size_t j) {
      const Hit hit = take(track, j, records[j]);
      times[j] = hit.timeTraits;
      pads[j] = hit.padPlace;
    });
  }

  template <class W>
  KOKKOS_FUNCTION void storeRun(const Track& track, const U32* times, const U32* pads) const {
    storeFirst(track);
    inWholeVectors(1, track.length,
                   [&](std::size_t j) { store(track, j, {times[j], pads[j]}, Hit{0, pads[j - 1]}.place()); });
  }

  KOKKOS_FUNCTION void storeFirst(const Track& track) const {
    const Record record = attached(track.firstRecord);
    columns.fields.storeAttributes(track.firstCluster, record);
    columns.firstRow(track.index) = static_cast<U8>(rowAt(record.tag));
    columns.firstSector(track.index) = static_cast<U8>(sectorAt(record.tag));
    columns.firstTime(track.index) = record.time();
    columns.firstPad(track.index) = static_cast<U16>(record.pad());
    columns.nClusters(track.index) = static_cast<U16>(track.length);
  }

  KOKKOS_FORCEINLINE_FUNCTION static U8 stepModulo(U32 to, U32 from, U32 modulus) {
    return static_cast<U8>(lesser(to - from, to - from + modulus));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Track& track, std::size_t j, Hit residuals, U32 previousPlace) const {
    const U32 previous = previousPlace & stepMask;
    const std::size_t residual = track.firstCluster + j - track.index - 1;
    columns.fields.time(residual) = residuals.time();
    columns.fields.pad(residual) = static_cast<U16>(residuals.pad());
    columns.rowDiff(residual) = stepModulo(rowAt(residuals.place()), rowAt(previous), kRows);
    const U32 leg = Model::kMayStray && residuals.has(Hit::kNewLeg) ? kSectors : 0;
    columns.sectorDiff(residual) =
        static_cast<U8>(stepModulo(sectorAt(residuals.place()), sectorAt(previous), kSectors) + leg);
  }
};

}  // namespace tpczip::detail::model
