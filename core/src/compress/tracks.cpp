#include "compress/tracks.hpp"

#include "cluster/planes.hpp"
#include "model/detector.hpp"
#include "model/track_lanes.hpp"
#include "model/track_teams.hpp"

namespace tpczip::detail {
namespace {

/// floor(qPt * 127/20 + 127.5), arranged so that no step rounds and no compiler flag can change it.
KOKKOS_INLINE_FUNCTION U8 packQPt(float qPt) {
  if (isNan(qPt)) return 127;
  const auto scaled = static_cast<I32>(Kokkos::floor(static_cast<double>(clamped(qPt, -20.0F, 20.0F)) * 127));
  return static_cast<U8>((scaled + 2550) / 20);
}

/// Leads from the attached records to the columns.
struct EncoderPort {
  static constexpr bool kDecodes = false;

  struct Track {
    U32 index;
    U32 length;
    U32 qPt;
    U32 firstCluster;
    const Record* records;
  };

  StoredTracks tracks;
  const Record* attached;
  AttachedPointers columns;
  U32 stepMask;  ///< All ones with differences, else 0.

  [[nodiscard]] KOKKOS_FUNCTION EncoderPort forChunk(U32 /*chunk*/) const { return *this; }

  [[nodiscard]] KOKKOS_FUNCTION Track track(U32 index) const {
    return {index, tracks.clusters.length(index), columns.qPt[index], tracks.clusters.starts[index],
            attached + tracks.slots.starts[index]};
  }

  [[nodiscard]] KOKKOS_FUNCTION static model::Hit first(const Track& track) {
    return model::Hit::of(track.records[0], track.records[0].tag);
  }

  /// The model needs only a cluster's position, so the rest goes to the columns at once.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION model::Hit take(const Track& track, std::size_t j,
                                                            const Record& record) const {
    columns.fields.storeAttributes(track.firstCluster + j, record);
    return model::Hit::of(record, record.tag);
  }

  [[nodiscard]] KOKKOS_FUNCTION model::Hit load(const Track& track, U32 j) const {
    return take(track, j, track.records[j]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void loadRun(const Track& track, U32* times, U32* pads) const {
    alignas(32) U32 words[4 * model::kLongestRun];
    const Planes planes{words, model::kLongestRun};
    // The free slots between tracks hide from the hardware's prefetcher that the records are read in order.
    constexpr std::size_t kAhead = 256;
    for (std::size_t j = 0; j < track.length + 24; j += 4) prefetch(track.records + kAhead + j);
    planes.fill(track.records, track.length);
    inWholeVectors(0, track.length, [&](std::size_t j) {
      const model::Hit hit = take(track, j, planes[j]);
      times[j] = hit.timeTraits;
      pads[j] = hit.padPlace;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void storeRun(const Track& track, const U32* times, const U32* pads) const {
    storeFirst(track);
    inWholeVectors(1, track.length,
                   [&](std::size_t j) { store(track, j, {times[j], pads[j]}, model::Hit{0, pads[j - 1]}.place()); });
  }

  KOKKOS_FUNCTION void storeFirst(const Track& track) const {
    const Record record = track.records[0];
    columns.fields.storeAttributes(track.firstCluster, record);
    columns.firstRow[track.index] = static_cast<U8>(rowAt(record.tag));
    columns.firstSector[track.index] = static_cast<U8>(sectorAt(record.tag));
    columns.firstTime[track.index] = record.time();
    columns.firstPad[track.index] = static_cast<U16>(record.pad());
    columns.nClusters[track.index] = static_cast<U16>(track.length);
  }

  KOKKOS_FORCEINLINE_FUNCTION static U8 stepModulo(U32 to, U32 from, U32 modulus) {
    return static_cast<U8>(lesser(to - from, to - from + modulus));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const Track& track, std::size_t j, model::Hit residuals,
                                         U32 previousPlace) const {
    const U32 previous = previousPlace & stepMask;
    const std::size_t residual = track.firstCluster + j - track.index - 1;
    columns.fields.time[residual] = residuals.time();
    columns.fields.pad[residual] = static_cast<U16>(residuals.pad());
    columns.rowDiff[residual] = stepModulo(rowAt(residuals.place()), rowAt(previous), kRows);
    columns.sectorDiff[residual] = stepModulo(sectorAt(residuals.place()), sectorAt(previous), kSectors);
  }
};

}  // namespace

void encodeTracks(const Launcher& launcher, const Input& input, const StoredTracks& tracks, const Record* attached,
                  const DeviceCompressedFrame& compressed) {
  const Stage stage = launcher.stage("encodeTracks");
  const U32 count = tracks.clusters.count;
  U8* const packedQPt = compressed.qPtA.data();
  forEach(
      launcher, "tpczip::encodeTracks::qPt", count,
      KOKKOS_LAMBDA(std::size_t stored) { packedQPt[stored] = packQPt(input.qPt[tracks.inputTracks[stored]]); });

  const model::Detector detector = model::detectorOnDevice(launcher, compressed.header.solenoidBz);
  const EncoderPort port{tracks, attached, attachedOf(compressed),
                         (compressed.header.nCompressionModes & kModeDifferences) != 0 ? ~U32{0} : 0};
  if (launcher.teams()) {
    model::runInTeams(launcher, "tpczip::encodeTracks", detector, count, port);
  } else {
    model::runInLanes(launcher, "tpczip::encodeTracks", detector, model::TrackChunks::of(launcher, count), port);
  }
}

}  // namespace tpczip::detail
