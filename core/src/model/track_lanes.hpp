#pragma once

#include "model/track_model.hpp"
#include "support/loops.hpp"
#include "support/vectors.hpp"

// The `host` shape of the track model. It reads and writes tracks through a port, which has
//   kDecodes                        the direction
//   track(index)                    a handle with the members `length` and `qPt`
//   first(track)                    its first cluster
//   loadRun(track, times, pads)     gives the two words of each of its hits
//   storeRun(track, times, pads)    takes the results; the first hit's has only its place
//   load(track, j), store(track, j, result, previousPlace), storeFirst(track)    the same for single hits
namespace tpczip::detail::model {

/// A longer track would leave the other lanes idle, and runs alone.
inline constexpr U32 kLongestRun = 256;

/// Runs a batch of tracks through the model in the lanes of a vector. One track is a chain of dependent steps, so the
/// tracks are dealt to the lanes end to end, and their hits laid out step by step.
class alignas(64) TrackLanes {
 public:
  static constexpr U32 kBatch = 256;

  /// Takes the tracks from `begin` to `end`, at most kBatch of them.
  template <class Port>
  KOKKOS_FUNCTION void run(const Detector& detector, const Port& port, U32 begin, U32 end) {
    const U32 steps = deal(port, begin, end);
    for (U32 index = begin; index < end; ++index) {
      const Seat seat = seats_[index - begin];
      if (seat.lane != kLanes)
        port.loadRun(port.track(index), &times_[seat.lane][seat.firstStep], &pads_[seat.lane][seat.firstStep]);
    }
    for (U32 lane = 0; lane < kLanes; ++lane) setState(lane, start(detector, Hit{}, 0));
    for (U32 firstStep = 0; firstStep < steps; firstStep += kTileSteps) runTile(detector, port, begin, firstStep);
    for (U32 index = begin; index < end; ++index) {
      const Seat seat = seats_[index - begin];
      if (seat.lane == kLanes) {
        runAlone(detector, port, index);
      } else {
        port.storeRun(port.track(index), &times_[seat.lane][seat.firstStep], &pads_[seat.lane][seat.firstStep]);
      }
    }
  }

 private:
  static constexpr U32 kLanes = 16;
  static constexpr U32 kTileSteps = 16;
  static constexpr U32 kMostSteps = (kBatch / kLanes + 1) * kLongestRun + kTileSteps;

  struct Seat {
    U32 lane;  ///< kLanes for a track that runs alone.
    U32 firstStep;
    U32 next;  ///< The lane's next track, counted from the batch's first.
  };

  /// Gives each track to the lane that is free first. Returns the number of steps.
  template <class Port>
  KOKKOS_FUNCTION U32 deal(const Port& port, U32 begin, U32 end) {
    U32 ends[kLanes] = {};
    U32* links[kLanes];
    for (U32 lane = 0; lane < kLanes; ++lane) links[lane] = &waiting_[lane];
    U32 steps = 0;
    for (U32 index = begin; index < end; ++index) {
      const U32 length = port.track(index).length;
      Seat& seat = seats_[index - begin];
      seat.lane = kLanes;
      if (length == 1 || length > kLongestRun) continue;
      U32 earliest = kNoIndex;
      for (U32 lane = 0; lane < kLanes; ++lane) earliest = lesser(earliest, ends[lane] * kLanes + lane);
      seat = {earliest % kLanes, earliest / kLanes, 0};
      *links[seat.lane] = index - begin;
      links[seat.lane] = &seat.next;
      ends[seat.lane] += length;
      steps = greater(steps, ends[seat.lane]);
    }
    steps = divideUp(steps, kTileSteps) * kTileSteps;
    for (U32 at = 0; at < steps; ++at) starts_[at] = 0;
    for (U32 index = 0; index < end - begin; ++index) {
      if (seats_[index].lane != kLanes) starts_[seats_[index].firstStep + 1] |= 1U << seats_[index].lane;
    }
    for (U32 lane = 0; lane < kLanes; ++lane) {
      for (std::size_t at = ends[lane]; at < steps; ++at) times_[lane][at] = pads_[lane][at] = 0;
    }
    return steps;
  }

  template <class Port>
  KOKKOS_FUNCTION void runTile(const Detector& detector, const Port& port, U32 begin, U32 firstStep) {
    transposeWords(&times_[0][firstStep], kMostSteps, tileTimes_[0], kLanes, kLanes, kTileSteps);
    transposeWords(&pads_[0][firstStep], kMostSteps, tilePads_[0], kLanes, kLanes, kTileSteps);
    const Detector rows = detector;
    for (std::size_t at = 0; at < kTileSteps; ++at) {
      TPCZIP_UNROLL(16)
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        const Row row = rows.row(keptScalar(hit(at, lane).place()));
        tilePositions_[at][lane] = row.position;
        tileScales_[at][lane] = row.scales;
      }
    }
    for (U32 at = 0; at < kTileSteps; ++at) {
      // Starts and turns are rare and need divisions, so they are done lane by lane.
      eachLaneOf(starts_[firstStep + at], [&](U32 lane) {
        const auto track = port.track(begin + waiting_[lane]);
        setState(lane, start(detector, port.first(track), track.qPt));
        waiting_[lane] = seats_[waiting_[lane]].next;
      });
      eachLaneOf(turningLanes(at), [&](U32 lane) {
        State turned = state(lane);
        turn(turned, sectorAt(hit(at, lane).place()));
        setState(lane, turned);
      });
      stepAll<Port::kDecodes>(at);
    }
    transposeWords(tileTimes_[0], kLanes, &times_[0][firstStep], kMostSteps, kTileSteps, kLanes);
    transposeWords(tilePads_[0], kLanes, &pads_[0][firstStep], kMostSteps, kTileSteps, kLanes);
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void eachLaneOf(U32 lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(lanes)));
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 turningLanes(U32 at) const {
    U32 lanes = 0;
    TPCZIP_UNROLL(1)
    for (U32 lane = 0; lane < kLanes; ++lane)
      lanes |= lesser(sectorAt(hit(at, lane).place() ^ place_[lane]), 1U) << lane;
    return lanes;
  }

  /// What `step` does, cut into loops that are short enough for a processor to overlap their vectors.
  template <bool kDecodes>
  KOKKOS_FORCEINLINE_FUNCTION void stepAll(U32 at) {
    const U32* const positions = tilePositions_[at];
    const U32* const scales = tileScales_[at];
    alignas(32) I32 dx[kLanes];
    forExactly<kLanes>(0, [&](std::size_t lane) {
      State current = state(lane);
      dx[lane] = Row{positions[lane], 0}.x() - current.x;
      advance(current, dx[lane]);
      setState(lane, current);
    });
    forExactly<kLanes>(0, [&](std::size_t lane) {
      State current = state(lane);
      const Hit result =
          predictAndCorrect<kDecodes>(current, {positions[lane], scales[lane]}, hit(at, lane), dx[lane] < 0);
      setState(lane, current);
      tileTimes_[at][lane] = result.timeTraits;
      tilePads_[at][lane] = result.padPlace;
    });
  }

  template <class Port>
  KOKKOS_FUNCTION static void runAlone(const Detector& detector, const Port& port, U32 index) {
    const auto track = port.track(index);
    port.storeFirst(track);
    State alone = start(detector, port.first(track), track.qPt);
    for (U32 j = 1; j < track.length; ++j) {
      const U32 previousPlace = alone.place;
      port.store(track, j, step<Port::kDecodes>(detector, alone, port.load(track, j)), previousPlace);
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit hit(std::size_t at, std::size_t lane) const {
    return {tileTimes_[at][lane], tilePads_[at][lane]};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION State state(std::size_t lane) const {
    return {x_[lane],     y_[lane],    slope_[lane],     curvature_[lane], time_[lane],
            drift_[lane], gain_[lane], leastGain_[lane], place_[lane]};
  }

  KOKKOS_FORCEINLINE_FUNCTION void setState(std::size_t lane, const State& state) {
    x_[lane] = state.x;
    y_[lane] = state.y;
    slope_[lane] = state.slope;
    curvature_[lane] = state.curvature;
    time_[lane] = state.time;
    drift_[lane] = state.drift;
    gain_[lane] = state.gain;
    leastGain_[lane] = state.leastGain;
    place_[lane] = state.place;
  }

  I32 x_[kLanes], y_[kLanes], slope_[kLanes], curvature_[kLanes], drift_[kLanes], gain_[kLanes], leastGain_[kLanes];
  U32 time_[kLanes], place_[kLanes];
  U32 tileTimes_[kTileSteps][kLanes];
  U32 tilePads_[kTileSteps][kLanes];
  U32 tilePositions_[kTileSteps][kLanes];
  U32 tileScales_[kTileSteps][kLanes];
  U32 times_[kLanes][kMostSteps];
  U32 pads_[kLanes][kMostSteps];
  U32 starts_[kMostSteps];  ///< A bit for each lane that is at a track's second hit. The step over the first is idle.
  U32 waiting_[kLanes];
  Seat seats_[kBatch];
};

/// Consecutive tracks that one worker takes at a time.
struct TrackChunks {
  U32 tracks;
  U32 size;

  static TrackChunks of(const Launcher& launcher, U32 tracks) {
    const U32 wanted = launcher.workers() == 1 ? 1 : 8 * launcher.workers();
    return {tracks, greater(divideUp(divideUp(tracks, wanted), TrackLanes::kBatch), 1U) * TrackLanes::kBatch};
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return divideUp(tracks, size); }
  [[nodiscard]] KOKKOS_FUNCTION U32 begin(U32 chunk) const { return chunk * size; }
  [[nodiscard]] KOKKOS_FUNCTION U32 end(U32 chunk) const { return lesser(tracks, (chunk + 1) * size); }
};

/// Runs each chunk's tracks, in order, through port.forChunk(chunk).
template <class Port>
void runInLanes(const Launcher& launcher, const char* label, const Detector& detector, const TrackChunks& chunks,
                const Port& port) {
  auto* const lanes = launcher.scratch<TrackLanes>(kWorkerScratch, launcher.workers());
  forEachTask(
      launcher, label, chunks.count(), KOKKOS_LAMBDA(U32 worker, U32 chunk) {
        const Port chunkPort = port.forChunk(chunk);
        const U32 end = chunks.end(chunk);
        for (U32 begin = chunks.begin(chunk); begin < end; begin += TrackLanes::kBatch) {
          lanes[worker].run(detector, chunkPort, begin, lesser(end, begin + TrackLanes::kBatch));
        }
      });
}

}  // namespace tpczip::detail::model
