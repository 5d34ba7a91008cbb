#include "compress/tracks.hpp"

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
  bool differences;

  [[nodiscard]] KOKKOS_FUNCTION EncoderPort forChunk(U32 /*chunk*/) const { return *this; }

  [[nodiscard]] KOKKOS_FUNCTION Track track(U32 index) const {
    return {index, tracks.clusters.length(index), columns.qPt[index], tracks.clusters.starts[index],
            attached + tracks.slots.starts[index]};
  }

  [[nodiscard]] KOKKOS_FUNCTION static model::Hit load(const Track& track, U32 j) {
    return model::Hit::of(track.records[j], track.records[j].tag);
  }
  [[nodiscard]] KOKKOS_FUNCTION static model::Hit first(const Track& track) { return load(track, 0); }

  KOKKOS_FUNCTION void storeFirst(const Track& track) const {
    const Record& record = track.records[0];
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

  KOKKOS_FUNCTION void store(const Track& track, U32 j, model::Hit residuals) const {
    const Record record = track.records[j];
    const U32 previous = differences ? track.records[j - 1].tag : 0;
    const std::size_t cluster = std::size_t{track.firstCluster} + j;
    const std::size_t residual = cluster - track.index - 1;
    columns.fields.storeAttributes(cluster, record);
    columns.fields.time[residual] = residuals.time();
    columns.fields.pad[residual] = static_cast<U16>(residuals.pad());
    columns.rowDiff[residual] = stepModulo(rowAt(record.tag), rowAt(previous), kRows);
    columns.sectorDiff[residual] = stepModulo(sectorAt(record.tag), sectorAt(previous), kSectors);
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
                         (compressed.header.nCompressionModes & kModeDifferences) != 0};
  if (launcher.teams()) {
    model::runInTeams(launcher, "tpczip::encodeTracks", detector, count, port);
  } else {
    model::runInLanes(launcher, "tpczip::encodeTracks", detector, model::TrackChunks::of(launcher, count), port);
  }
}

}  // namespace tpczip::detail
