#pragma once

#include "cluster/record.hpp"
#include "models/models.hpp"

// What the kernels ask of a track model. A model is a value with a frame's constants, and has
//   kMayStray                     whether it knows legs, and may lose or clamp a hit
//   Arithmetic                    an object that lives on each thread while it runs the model
//   StateOf<Cell>, zip(f, a, b)   a track's state, with `place` among its members; zip calls f on each pair of them
//   kRowWords, rowWord(k, row)    a row's constants
//   start(first, qPtA)            the state after a track's first hit
//   detour(state, hit)            the rare part of a step: to another sector, or another leg
//   advance(state, row)           the move to the hit's row; it gives a word for the next call
//   predictAndCorrect<kDecodes>(state, row, hit, word)    turns a position into residuals or back, and takes it in
// The last two have no loops and no calls, so that a compiler can run tracks in vector lanes.
namespace tpczip::detail::model {

inline constexpr U32 kSectorsPerSide = kSectors / 2;

/// A cluster as the model sees it. Its time and pad are the true ones on one side of a step, residuals on the other.
struct Hit {
  U32 timeTraits;
  U32 padPlace;

  static constexpr U32 kSplit = U32{1} << 24;
  static constexpr U32 kNarrowPad = U32{1} << 25;
  static constexpr U32 kNarrowTime = U32{1} << 26;
  // Only for a model with `kMayStray`: the first on the way in, the others on the way out.
  static constexpr U32 kNewLeg = U32{1} << 27;
  static constexpr U32 kLost = U32{1} << 28;
  static constexpr U32 kClamped = U32{1} << 29;

  /// The top byte of `timeTraits`. It keeps to the width of its arguments, so that a vector takes more of them.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T traitsOf(T flags, T sigmaPad, T sigmaTime) {
    const auto bitIf = [](bool holds, U32 trait) { return static_cast<T>(-T{holds} & T(trait >> 24)); };
    return bitIf(T(flags & kFlagsSplit) != 0, kSplit) | bitIf(sigmaPad < T{kNarrowWidth}, kNarrowPad) |
           bitIf(sigmaTime < T{kNarrowWidth}, kNarrowTime);
  }

  KOKKOS_FORCEINLINE_FUNCTION static Hit of(const Record& record, U32 place) {
    const U32 traits = traitsOf(record.flags(), record.sigmaPad(), record.sigmaTime()) << 24;
    return {record.time() | traits, record.pad() | place << 16};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 time() const { return timeTraits & kTimeMask; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 pad() const { return padPlace & kPadMask; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 place() const { return padPlace >> 16; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool has(U32 trait) const { return (timeTraits & trait) != 0; }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit withIf(bool holds, U32 trait) const {
    return {timeTraits | (holds ? trait : 0), padPlace};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Hit at(U32 newTime, U32 newPad) const {
    return {(timeTraits & ~kTimeMask) | (newTime & kTimeMask), (padPlace & ~kPadMask) | (newPad & kPadMask)};
  }
};

/// A stored track, as an access hands it to the kernels.
struct Track {
  U32 index;
  U32 length;
  U32 qPt;
  U32 firstCluster;  ///< In the columns.
  U32 firstRecord;   ///< The encoder's slot, or the decoder's tag.
};

/// Takes the first words of `count` results. Only the thread that follows the track may call it.
KOKKOS_FORCEINLINE_FUNCTION void noteStrays(const Strays& strays, U32 track, const U32* timeTraits, U32 count) {
  U32 lost = 0;
  U32 clamped = 0;
  for (std::size_t at = 0; at < count; ++at) {
    lost += timeTraits[at] / Hit::kLost & 1;
    clamped += timeTraits[at] / Hit::kClamped & 1;
  }
  if (lost != 0) strays.keptLengths(track) -= lost;
  if (clamped != 0) strays.clamped(track) += clamped;
}

/// The `Cell` of one track's state.
template <class T>
using Single = T;

template <class Model>
using StateOf = typename Model::template StateOf<Single>;

template <class Model>
using RowOf = Kokkos::Array<U32, Model::kRowWords>;

template <class Model>
KOKKOS_FORCEINLINE_FUNCTION RowOf<Model> rowOf(const Model& model, U32 place) {
  RowOf<Model> row;
  for (U32 word = 0; word < Model::kRowWords; ++word) row[word] = model.rowWord(word, rowAt(place));
  return row;
}

/// Not 0 if the step from `previousPlace` to `hit` needs the model's `detour`.
KOKKOS_FORCEINLINE_FUNCTION U32 detourNeeded(U32 previousPlace, Hit hit) {
  return sectorAt(hit.place() ^ previousPlace) | (hit.timeTraits & Hit::kNewLeg);
}

/// All that a model does for a hit.
template <bool kDecodes, class Model>
KOKKOS_FORCEINLINE_FUNCTION Hit step(const Model& model, StateOf<Model>& state, Hit hit) {
  if (detourNeeded(state.place, hit) != 0) model.detour(state, hit);
  const RowOf<Model> row = rowOf(model, hit.place());
  const U32 carried = model.advance(state, row);
  return model.template predictAndCorrect<kDecodes>(state, row, hit, carried);
}

}  // namespace tpczip::detail::model
