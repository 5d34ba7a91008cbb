#pragma once

#include "execution/loops.hpp"
#include "execution/vectors.hpp"
#include "models/reach.hpp"
#include "models/track_chunks.hpp"
#include "models/track_model.hpp"

// The `host` shape of the track model. It reads and writes tracks through an access, which has
//   kDecodes, kLabel                the direction, and its kernels' name
//   reach                           its ReachTable
//   track(index)                    its Track
//   first(track)                    its first cluster
//   loadRun<W>(track, times, pads)  gives the two words of each of its hits
//   storeRun<W>(track, times, pads) takes the results; the first hit's has only its place
//   load(track, j), store(track, j, result, previousPlace), storeFirst(track)    the same for single hits
namespace tpczip::detail::model {

/// Runs a batch of tracks through the model in the lanes of a vector. One track is a chain of dependent steps, so the
/// tracks are dealt to the lanes end to end, and their hits laid out step by step.
template <class Model>
class alignas(64) TrackLanes {
 public:
  KOKKOS_FUNCTION void learnRows(const Model& model) {
    static_assert(Model::kRowWords <= 4);
    for (U32 row = 0; row < kRows; ++row) {
      for (U32 word = 0; word < 4; ++word) rows_[row][word] = word < Model::kRowWords ? model.rowWord(word, row) : 0;
    }
  }

  /// Takes the tracks from `begin` to `end`, at most kBatch of them.
  template <class W, class Access>
  KOKKOS_FUNCTION void run(const Model& model, const Access& access, const Strays& strays, U32 begin, U32 end) {
    const U32 steps = deal(access, begin, end);
    ReachLanes reach;
    for (U32 index = begin; index < end; ++index) {
      const Seat seat = seats_[index - begin];
      if (seat.lane == kLanes) continue;
      const Track track = access.track(index);
      access.template loadRun<W>(track, &times_[seat.lane][seat.firstStep], &pads_[seat.lane][seat.firstStep]);
      if constexpr (!Access::kDecodes)
        reach.add(access.reach, track, &times_[seat.lane][seat.firstStep], &pads_[seat.lane][seat.firstStep]);
    }
    for (U32 lane = 0; lane < kLanes; ++lane) {
      setState(lane, model.start(Hit{}, 0));
      lastPlaces_[lane] = 0;
    }
    for (U32 firstStep = 0; firstStep < steps; firstStep += kTileSteps) runTile<W>(model, access, begin, firstStep);
    for (U32 index = begin; index < end; ++index) {
      const Seat seat = seats_[index - begin];
      if (seat.lane == kLanes) {
        runAlone(model, access, strays, index);
      } else {
        const Track track = access.track(index);
        if constexpr (Model::kMayStray)
          noteStrays(strays, index, &times_[seat.lane][seat.firstStep + 1], track.length - 1);
        access.template storeRun<W>(track, &times_[seat.lane][seat.firstStep], &pads_[seat.lane][seat.firstStep]);
        if constexpr (Access::kDecodes)
          reach.add(access.reach, track, &times_[seat.lane][seat.firstStep], &pads_[seat.lane][seat.firstStep]);
      }
    }
    reach.flush(access.reach);
  }

 private:
  static constexpr U32 kLanes = 32;  ///< Two of the widest vectors, so that one need not wait for its own results.
  static constexpr U32 kTileSteps = 16;
  static constexpr U32 kMostSteps = (kBatch / kLanes + 1) * kLongestRun + kTileSteps;

  template <class T>
  using InLanes = T[kLanes];
  using State = StateOf<Model>;

  struct Seat {
    U32 lane;  ///< kLanes for a track that runs alone.
    U32 firstStep;
    U32 next;  ///< The lane's next track, counted from the batch's first.
  };

  /// Gives each track to the lane that is free first. Returns the number of steps.
  template <class Access>
  KOKKOS_FUNCTION U32 deal(const Access& access, U32 begin, U32 end) {
    U32 ends[kLanes] = {};
    U32* links[kLanes];
    for (U32 lane = 0; lane < kLanes; ++lane) links[lane] = &waiting_[lane];
    U32 steps = 0;
    // Short tracks come last, where they even out the lanes.
    U32 order[kBatch];
    U32 longCount = 0;
    for (U32 index = begin; index < end; ++index) {
      const bool isLong = access.track(index).length >= kLongestRun / 4;
      order[isLong ? longCount : end - begin - 1 - (index - begin - longCount)] = index;
      longCount += isLong ? 1 : 0;
    }
    for (U32 rank = 0; rank < end - begin; ++rank) {
      const U32 index = order[rank];
      const U32 length = access.track(index).length;
      Seat& seat = seats_[index - begin];
      seat.lane = kLanes;
      if (length == 1 || length > kLongestRun) continue;
      U32 earliest = kNoIndex;
      TPCZIP_UNROLL(1)
      for (U32 lane = 0; lane < kLanes; ++lane) earliest = lesser(earliest, ends[lane] * kLanes + lane);
      seat = {earliest % kLanes, earliest / kLanes, 0};
      *links[seat.lane] = index - begin;
      links[seat.lane] = &seat.next;
      ends[seat.lane] += length;
      steps = greater(steps, ends[seat.lane]);
    }
    steps = divideUp(steps, kTileSteps) * kTileSteps;
    for (U32 at = 0; at <= steps; ++at) starts_[at] = 0;
    for (U32 index = 0; index < end - begin; ++index) {
      if (seats_[index].lane != kLanes) starts_[seats_[index].firstStep + 1] |= 1U << seats_[index].lane;
    }
    for (U32 lane = 0; lane < kLanes; ++lane) {
      for (std::size_t at = ends[lane]; at < steps; ++at) times_[lane][at] = pads_[lane][at] = 0;
    }
    return steps;
  }

  template <class W, class Access>
  KOKKOS_FUNCTION void runTile(const Model& model, const Access& access, U32 begin, U32 firstStep) {
    transpose<W, kLanes, kTileSteps>(&times_[0][firstStep], kMostSteps, tileTimes_[0], kLanes);
    transpose<W, kLanes, kTileSteps>(&pads_[0][firstStep], kMostSteps, tilePads_[0], kLanes);
    const Model local = model;
    U32 turning[kTileSteps];
    for (std::size_t at = 0; at < kTileSteps; ++at) {
      for (std::size_t first = 0; first < kLanes; first += W::kLanes) {
        W::split([&](std::size_t lane) { return rows_[rowAt(Hit{0, pads_[first + lane][firstStep + at]}.place())]; },
                 &tileRows_[at][0][first], kLanes);
      }
      turning[at] = turningLanes<W>(at);
    }
    for (U32 at = 0; at < kTileSteps; ++at) {
      // Starts and turns are rare and need divisions, so they are done lane by lane.
      eachLaneOf(starts_[firstStep + at], [&](U32 lane) {
        const Track track = access.track(begin + waiting_[lane]);
        setState(lane, model.start(access.first(track), track.qPt));
        waiting_[lane] = seats_[waiting_[lane]].next;
      });
      eachLaneOf(turning[at] & ~starts_[firstStep + at + 1], [&](U32 lane) {
        State turned = state(lane);
        model.detour(turned, hit(at, lane));
        setState(lane, turned);
      });
      stepAll<Access::kDecodes>(local, at);
    }
    transpose<W, kTileSteps, kLanes>(tileTimes_[0], kLanes, &times_[0][firstStep], kMostSteps);
    transpose<W, kTileSteps, kLanes>(tilePads_[0], kLanes, &pads_[0][firstStep], kMostSteps);
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void eachLaneOf(U32 lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(lanes)));
  }

  template <class W, std::size_t kFromRows, std::size_t kFromColumns>
  KOKKOS_FUNCTION static void transpose(const U32* from, std::size_t fromStride, U32* to, std::size_t toStride) {
    for (std::size_t row = 0; row < kFromRows; row += W::kLanes) {
      for (std::size_t column = 0; column < kFromColumns; column += 4)
        W::split([&](std::size_t at) { return from + (row + at) * fromStride + column; }, to + column * toStride + row,
                 toStride);
    }
  }

  /// It goes by the hits alone, so that the branches on it need not wait for the model.
  template <class W>
  [[nodiscard]] KOKKOS_FUNCTION U32 turningLanes(std::size_t at) {
    alignas(64) U32 needs[kLanes];
    TPCZIP_UNROLL(1)
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      needs[lane] = 0 - detourNeeded(lastPlaces_[lane], hit(at, lane));
      lastPlaces_[lane] = hit(at, lane).place();
    }
    U32 lanes = 0;
    for (U32 lane = 0; lane < kLanes; lane += W::kLanes) lanes |= W::below(needs + lane, 0) << lane;
    return lanes;
  }

  /// What `step` does, cut into loops that are short enough for a processor to overlap their vectors.
  template <bool kDecodes>
  KOKKOS_FORCEINLINE_FUNCTION void stepAll(const Model& model, std::size_t at) {
    alignas(64) U32 carried[kLanes];
    forExactly<kLanes>(0, [&](std::size_t lane) {
      State current = state(lane);
      carried[lane] = model.advance(current, row(at, lane));
      setState(lane, current);
    });
    forExactly<kLanes>(0, [&](std::size_t lane) {
      State current = state(lane);
      const Hit result =
          model.template predictAndCorrect<kDecodes>(current, row(at, lane), hit(at, lane), carried[lane]);
      setState(lane, current);
      tileTimes_[at][lane] = result.timeTraits;
      tilePads_[at][lane] = result.padPlace;
    });
  }

  template <class Access>
  KOKKOS_FUNCTION static void runAlone(const Model& model, const Access& access, const Strays& strays, U32 index) {
    const Track track = access.track(index);
    access.storeFirst(track);
    State alone = model.start(access.first(track), track.qPt);
    Reach reach = Reach::of(access.first(track));
    for (U32 j = 1; j < track.length; ++j) {
      const U32 previousPlace = alone.place;
      const Hit given = access.load(track, j);
      const Hit result = step<Access::kDecodes>(model, alone, given);
      reach = reach.with(Reach::of(Access::kDecodes ? result : given));
      if constexpr (Model::kMayStray) noteStrays(strays, index, &result.timeTraits, 1);
      access.store(track, j, result, previousPlace);
    }
    reach.addTo(access.reach, index);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit hit(std::size_t at, std::size_t lane) const {
    return {tileTimes_[at][lane], tilePads_[at][lane]};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION RowOf<Model> row(std::size_t at, std::size_t lane) const {
    RowOf<Model> words;
    TPCZIP_UNROLL(4)
    for (std::size_t word = 0; word < Model::kRowWords; ++word) words[word] = tileRows_[at][word][lane];
    return words;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION State state(std::size_t lane) const {
    State one;
    Model::zip([lane](auto& member, const auto& lanes) { member = lanes[lane]; }, one, states_);
    return one;
  }

  KOKKOS_FORCEINLINE_FUNCTION void setState(std::size_t lane, const State& one) {
    Model::zip([lane](const auto& member, auto& lanes) { lanes[lane] = member; }, one, states_);
  }

  typename Model::template StateOf<InLanes> states_;
  U32 tileTimes_[kTileSteps][kLanes];
  U32 tilePads_[kTileSteps][kLanes];
  U32 tileRows_[kTileSteps][4][kLanes];
  U32 rows_[kRows][4];
  U32 lastPlaces_[kLanes];
  U32 times_[kLanes][kMostSteps];
  U32 pads_[kLanes][kMostSteps];
  U32 starts_[kMostSteps];  ///< A bit for each lane that is at a track's second hit. The step over the first is idle.
  U32 waiting_[kLanes];
  Seat seats_[kBatch];
};

/// Runs a chunk's tracks, in order, through access.forChunk(chunk).
template <class Model, class Access>
struct ChunkTask {
  Model model;
  Access access;
  Strays strays;
  TrackChunks chunks;
  UnmanagedView<TrackLanes<Model>> lanes;

  template <class W>
  KOKKOS_FUNCTION void run(U32 worker, U32 chunk) const {
    [[maybe_unused]] const typename Model::Arithmetic arithmetic;
    const Access chunkAccess = access.forChunk(chunk);
    const U32 end = chunks.end(chunk);
    lanes(worker).learnRows(model);
    for (U32 begin = chunks.begin(chunk); begin < end; begin += kBatch)
      lanes(worker).template run<W>(model, chunkAccess, strays, begin, lesser(end, begin + kBatch));
  }
};

template <class Model, class Access>
void runTracksOnHost(const Context& context, const Model& model, U32 tracks, const Access& access,
                     const ModelScratch& scratch) {
  static_assert(sizeof(TrackLanes<Model>) <= ModelScratch::kWorkerBytes);
  const auto chunks = TrackChunks::of(context.workers(), tracks);
  forEachTaskWithVectors(
      context, Access::kLabel, chunks.count(),
      ChunkTask<Model, Access>{model, access, scratch.strays, chunks, viewAs<TrackLanes<Model>>(scratch.workers)});
}

}  // namespace tpczip::detail::model
