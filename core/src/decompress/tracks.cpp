#include "decompress/tracks.hpp"

#include "cluster/planes.hpp"
#include "model/detector.hpp"
#include "model/track_lanes.hpp"
#include "model/track_teams.hpp"

namespace tpczip::detail {
namespace {

/// Leads from the columns to the rows. Teams share the rows' cursors, while each chunk of the `host` shape has its own.
template <bool kSharedCursors>
struct DecoderPort {
  static constexpr bool kDecodes = true;

  struct Track {
    U32 index;
    U32 length;
    U32 qPt;
    U32 firstCluster;
  };

  AttachedPointers columns;
  Segments tracks;
  const U16* places;
  U32* cursors;
  const U32* rowStarts;
  Record* records;

  [[nodiscard]] KOKKOS_FUNCTION DecoderPort forChunk(U32 chunk) const {
    DecoderPort port = *this;
    port.cursors += std::size_t{chunk} * kSectorRows;
    return port;
  }

  [[nodiscard]] KOKKOS_FUNCTION Track track(U32 index) const {
    return {index, tracks.length(index), columns.qPt[index], tracks.starts[index]};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION model::Hit hitAt(std::size_t cluster, U32 time, U32 pad) const {
    return model::Hit::of(columns.fields.loadAttributes(cluster).at(time, pad), places[cluster]);
  }

  [[nodiscard]] KOKKOS_FUNCTION model::Hit first(const Track& track) const {
    return hitAt(track.firstCluster, columns.firstTime[track.index], columns.firstPad[track.index]);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION model::Hit load(const Track& track, std::size_t j) const {
    const std::size_t cluster = std::size_t{track.firstCluster} + j;
    const std::size_t residual = cluster - track.index - 1;
    return hitAt(cluster, columns.fields.time[residual], columns.fields.pad[residual]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void loadRun(const Track& track, U32* times, U32* pads) const {
    times[0] = 0;
    pads[0] = first(track).padPlace;
    inWholeVectors(1, track.length, [&](std::size_t j) {
      const model::Hit hit = load(track, j);
      times[j] = hit.timeTraits;
      pads[j] = hit.padPlace;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION void storeRun(const Track& track, U32* times, U32* pads) const {
    times[0] = first(track).timeTraits;
    pads[0] = first(track).padPlace;
    alignas(32) U32 words[4 * model::kLongestRun];
    alignas(32) U32 rows[model::kLongestRun];
    const Planes planes{words, model::kLongestRun};
    inWholeVectors(0, track.length, [&](std::size_t j) {
      const model::Hit hit{times[j], pads[j]};
      planes.set(j, recordOf(track, j, hit));
      rows[j] = sectorRowAt(hit.place());
    });
    // Slots first, so that the loads of the cursors never wait for a store to an address that is not known yet.
    for (std::size_t j = 0; j < track.length; ++j) {
      rows[j] = takeSlot(rows[j]);
      // A sector's rows are more streams than the hardware's prefetcher follows.
      prefetch(records + rows[j] + 4);
    }
    Record strip[model::kLongestRun];
    planes.copyTo(strip, track.length);
    for (std::size_t j = 0; j < track.length; ++j) records[rows[j]] = strip[j];
  }

  KOKKOS_FUNCTION void storeFirst(const Track& track) const { store(track, 0, first(track), 0); }

  KOKKOS_FUNCTION void store(const Track& track, U32 j, model::Hit hit, U32 /*previousPlace*/) const {
    records[takeSlot(sectorRowAt(hit.place()))] = recordOf(track, j, hit);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record recordOf(const Track& track, std::size_t j, model::Hit hit) const {
    return columns.fields.loadAttributes(track.firstCluster + j, track.firstCluster + static_cast<U32>(j))
        .at(hit.time(), hit.pad());
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 takeSlot(std::size_t row) const {
    return rowStarts[row] + (kSharedCursors ? Kokkos::atomic_fetch_add(cursors + row, 1U) : cursors[row]++);
  }
};

}  // namespace

void decodeTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const Segments& tracks,
                  const AttachedPlaces& attached, const U32* rowStarts, Record* records) {
  const Stage stage = launcher.stage("decodeTracks");
  const model::Detector detector = model::detectorOnDevice(launcher, compressed.header.solenoidBz);
  const AttachedPointers columns = attachedOf(compressed);
  if (launcher.teams()) {
    model::runInTeams(launcher, "tpczip::decodeTracks", detector, tracks.count,
                      DecoderPort<true>{columns, tracks, attached.places, attached.cursors, rowStarts, records});
  } else {
    model::runInLanes(launcher, "tpczip::decodeTracks", detector, model::TrackChunks::of(launcher, tracks.count),
                      DecoderPort<false>{columns, tracks, attached.places, attached.cursors, rowStarts, records});
  }
}

void restoreTracks(const Launcher& launcher, const DeviceCompressedFrame& compressed, const DeviceFrame& frame) {
  const Stage stage = launcher.stage("restoreTracks");
  const AttachedPointers columns = attachedOf(compressed);
  float* const qPt = frame.qPt.data();
  U32* const nHits = frame.nHits.data();
  forEach(
      launcher, "tpczip::restoreTracks", static_cast<U32>(frame.qPt.size()), KOKKOS_LAMBDA(std::size_t track) {
        qPt[track] = static_cast<float>((columns.qPt[track] - 127) * 20.0 / 127);
        nHits[track] = columns.nClusters[track];
      });
  launcher.fill(frame.ok.data(), 1, frame.ok.size());
  launcher.fill(frame.looper.data(), 0, frame.looper.size());
  launcher.fill(frame.hitState.data(), 0, frame.hitState.size());
}

}  // namespace tpczip::detail
