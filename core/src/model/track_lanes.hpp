#pragma once

#include "model/track_model.hpp"
#include "support/loops.hpp"

// The `host` shape of the track model. It reads and writes tracks through a port, which has
//   kDecodes                     the direction
//   track(index)                 a handle with the members `length` and `qPt`
//   first(track), load(track, j) the first cluster, and cluster j > 0
//   storeFirst(track), store(track, j, result)
namespace tpczip::detail::model {

/// Runs a batch of tracks through the model in the lanes of a vector. One track is a chain of dependent steps, so the
/// tracks are dealt to the lanes end to end, and their hits laid out step by step.
class alignas(64) TrackLanes {
 public:
  static constexpr U32 kBatch = 128;

  /// Takes the tracks from `begin` to `end`, at most kBatch of them.
  template <class Port>
  KOKKOS_FUNCTION void run(const Detector& detector, const Port& port, U32 begin, U32 end) {
    const U32 steps = deal(port, begin, end);
    for (U32 index = begin; index < end; ++index) load(port, index, seats_[index - begin]);
    for (U32 lane = 0; lane < kLanes; ++lane) setState(lane, start(detector, Hit{}, 0));
    for (U32 at = 0; at < steps; ++at) {
      if (events_[at] != 0) handleEvents(detector, port, begin, at);
      stepAll<Port::kDecodes>(detector, at);
    }
    for (U32 index = begin; index < end; ++index) store(detector, port, index, seats_[index - begin]);
  }

 private:
  static constexpr U32 kLanes = 16;
  /// A longer track would leave the other lanes idle, and runs alone.
  static constexpr U32 kLongest = 256;
  static constexpr U32 kMostSteps = (kBatch / kLanes + 1) * kLongest;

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
      if (length == 1 || length > kLongest) continue;
      U32 earliest = kNoIndex;
      for (U32 lane = 0; lane < kLanes; ++lane) earliest = lesser(earliest, ends[lane] * kLanes + lane);
      seat = {earliest % kLanes, earliest / kLanes, 0};
      *links[seat.lane] = index - begin;
      links[seat.lane] = &seat.next;
      ends[seat.lane] += length - 1;
      steps = greater(steps, ends[seat.lane]);
    }
    for (U32 at = 0; at < steps; ++at) events_[at] = 0;
    for (U32 lane = 0; lane < kLanes; ++lane) {
      for (U32 at = ends[lane]; at < steps; ++at) times_[at][lane] = pads_[at][lane] = 0;
    }
    return steps;
  }

  template <class Port>
  KOKKOS_FUNCTION void load(const Port& port, U32 index, Seat seat) {
    if (seat.lane == kLanes) return;
    const auto track = port.track(index);
    events_[seat.firstStep] |= 1U << seat.lane;
    U32 sector = sectorAt(port.first(track).place());
    for (U32 j = 1; j < track.length; ++j) {
      const U32 at = seat.firstStep + j - 1;
      const Hit hit = port.load(track, j);
      times_[at][seat.lane] = hit.timeTraits;
      pads_[at][seat.lane] = hit.padPlace;
      if (sectorAt(hit.place()) != sector) {
        sector = sectorAt(hit.place());
        events_[at] |= 1U << (kLanes + seat.lane);
      }
    }
  }

  /// Starts and turns are rare and need divisions, so they are done lane by lane.
  template <class Port>
  KOKKOS_FUNCTION void handleEvents(const Detector& detector, const Port& port, U32 begin, U32 at) {
    for (U32 events = events_[at]; events != 0; events &= events - 1) {
      const auto bit = static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(events));
      const U32 lane = bit % kLanes;
      if (bit < kLanes) {
        const auto track = port.track(begin + waiting_[lane]);
        setState(lane, start(detector, port.first(track), track.qPt));
        waiting_[lane] = seats_[waiting_[lane]].next;
      } else {
        State turned = state(lane);
        turn(turned, sectorAt(Hit{0, pads_[at][lane]}.place()));
        setState(lane, turned);
      }
    }
  }

  template <bool kDecodes>
  KOKKOS_FUNCTION void stepAll(const Detector& detector, U32 at) {
    TPCZIP_INDEPENDENT
    for (U32 lane = 0; lane < kLanes; ++lane) {
      State current = state(lane);
      const Hit result = step<kDecodes>(detector, current, {times_[at][lane], pads_[at][lane]});
      setState(lane, current);
      times_[at][lane] = result.timeTraits;
      pads_[at][lane] = result.padPlace;
    }
  }

  template <class Port>
  KOKKOS_FUNCTION void store(const Detector& detector, const Port& port, U32 index, Seat seat) const {
    const auto track = port.track(index);
    port.storeFirst(track);
    if (seat.lane == kLanes) {
      State alone = start(detector, port.first(track), track.qPt);
      for (U32 j = 1; j < track.length; ++j) {
        port.store(track, j, turnAndStep<Port::kDecodes>(detector, alone, port.load(track, j)));
      }
      return;
    }
    for (U32 j = 1; j < track.length; ++j) {
      const U32 at = seat.firstStep + j - 1;
      port.store(track, j, {times_[at][seat.lane], pads_[at][seat.lane]});
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION State state(U32 lane) const {
    return {x_[lane],     y_[lane],    slope_[lane],     curvature_[lane], time_[lane],
            drift_[lane], gain_[lane], leastGain_[lane], place_[lane]};
  }

  KOKKOS_FORCEINLINE_FUNCTION void setState(U32 lane, const State& state) {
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
  U32 times_[kMostSteps][kLanes];
  U32 pads_[kMostSteps][kLanes];
  U32 events_[kMostSteps];  ///< A bit for each lane that starts a track, then one for each that changes sector.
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
