#pragma once

#include "models/track_model.hpp"

// Track model 1, as docs/specs/track-model.md defines it. Stored files depend on every number here: a better model gets
// a new id.
namespace tpczip::detail::model::helix {

KOKKOS_FORCEINLINE_FUNCTION I32 roundShift(I32 value, int bits) { return (value + (1 << (bits - 1))) >> bits; }
KOKKOS_FORCEINLINE_FUNCTION I32 limit(I32 value, I32 most) { return clamped(value, -most, most); }

/// A row's constants, packed so that a vector of tracks fetches them in two gathers.
struct Row {
  U32 position;
  U32 scales;

  static constexpr Row of(I32 x, I32 padCount, I32 rowsPerCm, I32 padWidth, I32 padsPerCm) {
    return {static_cast<U32>(x) | static_cast<U32>(padCount) << 15 | static_cast<U32>(rowsPerCm) << 23,
            static_cast<U32>(padWidth | padsPerCm << 16)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 x() const { return static_cast<I32>(position & 0x7FFF); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 centrePad() const { return static_cast<I32>(position >> 10 & 0x1FE0); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 rowsPerCm() const { return static_cast<I32>(position >> 23); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 yOf(U32 pad) const {
    return roundShift((static_cast<I32>(pad) - centrePad()) * static_cast<I32>(scales & 0xFFFF), 8);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 padOf(I32 y) const {
    return static_cast<U32>(roundShift(y * static_cast<I32>(scales >> 16), 17) + centrePad());
  }
};

template <template <class> class Cell>
struct Members {
  Cell<I32> x, y, slope, curvature;
  Cell<U32> time;
  Cell<I32> drift;  ///< The change of the time with x.
  Cell<I32> gain, leastGain;
  Cell<U32> place;  ///< Of the last cluster.
};
using State = Members<Single>;

inline constexpr I32 kMostY = 262143;
inline constexpr I32 kMostSlope = 49152;
inline constexpr I32 kMostDrift = 65535;
inline constexpr I32 kMostCorrection = 131071;
inline constexpr I32 kFullGain = 4096;

/// Assumes that the track comes from the beam line.
KOKKOS_INLINE_FUNCTION State startAt(Row row, I32 field, Hit first, U32 qPtA) {
  const I32 q = static_cast<I32>(qPtA) - 127;
  const I32 bend = limit(static_cast<I32>((I64{-field} * q * 3244 + 32768) >> 16), 32767);
  const I32 curvature = sectorAt(first.place()) < kSectorsPerSide ? bend : -bend;
  const I32 y = row.yOf(first.pad());
  const I32 slope = limit(y * 512 / row.x() + roundShift(curvature * row.x(), 14), kMostSlope);
  return {row.x(),           y,     slope,     curvature,
          first.time() << 8, -1500, kFullGain, lesser(448 + 15 * greater(q, -q), 2400),
          first.place()};
}

/// Carries the track into the frame of another sector. Any jump counts as one to the next sector in its direction.
KOKKOS_INLINE_FUNCTION void turn(State& state, U32 sector) {
  const U32 previous = sectorAt(state.place);
  const bool onCSide = sector >= kSectorsPerSide;
  if (onCSide != (previous >= kSectorsPerSide)) {
    state.y = -state.y;
    state.slope = -state.slope;
    state.curvature = -state.curvature;
    state.drift = -state.drift;
  }
  const I32 steps =
      static_cast<I32>((sector % kSectorsPerSide + 27 - previous % kSectorsPerSide) % kSectorsPerSide) - 9;
  if (steps == 0) return;
  constexpr I32 kCos = 15396;
  const I32 sin = (steps > 0) != onCSide ? 5604 : -5604;
  const I64 x = I64{state.x} * 32;
  const I64 y = limit(state.y, kMostY);
  state.x = static_cast<I32>((x * kCos + y * sin + (1 << 18)) >> 19);
  state.y = static_cast<I32>((y * kCos - x * sin + (1 << 13)) >> 14);
  const I32 stretch = greater(kCos + roundShift(state.slope * sin, 14), 4096);
  state.slope = limit((state.slope * kCos - sin * 16384) / stretch, kMostSlope);
  state.drift = limit(state.drift * 16384 / stretch, kMostDrift);
}

/// Moves along the helix by `dx`. A polynomial stands in for sqrt(1 + slope^2).
KOKKOS_FORCEINLINE_FUNCTION void moveBy(State& state, I32 dx) {
  const I32 slope = state.slope >> 4;
  const I32 slopeSquared = (slope * slope) >> 10;
  const I32 angle =
      roundShift(limit(roundShift(state.curvature * dx, 13), 16384) * (1024 + ((slopeSquared * 13) >> 5)), 10);
  const I32 slopeChange = limit(roundShift(angle * (1024 + slopeSquared), 10), 16384);
  const I32 driftChange = roundShift(state.drift * limit(roundShift(slope * angle, 12), 2048), 12);
  state.x += dx;
  state.y = limit(state.y + roundShift((state.slope + (slopeChange >> 1)) * (dx >> 1), 8), kMostY);
  state.time += static_cast<U32>(roundShift((state.drift + (driftChange >> 1)) * (dx >> 1), 2));
  state.slope += slopeChange;
  state.drift += driftChange;
}

/// Takes in a cluster's true position. The gains are those of a straight-line fit whose memory grows to a limit.
KOKKOS_FORCEINLINE_FUNCTION void correct(State& state, Row row, Hit hit, bool inward) {
  const I32 rowStep = static_cast<I32>(rowAt(hit.place())) - static_cast<I32>(rowAt(state.place));
  const I32 gap = greater(rowStep, -rowStep);
  const I32 gain = lesser(state.gain + 48 * greater(gap - 1, 0), kFullGain);
  const I32 gainSquared = (gain * gain) >> 12;
  const I32 perRow = lesser((gainSquared * (1344 + ((gainSquared * 1408) >> 12))) >> 12, 2688 >> lesser(gap >> 1, 5));
  const I32 trust = hit.has(Hit::kSplit) ? 1920 + (gain >> 1) : kFullGain;
  const I32 perCm = (((perRow * row.rowsPerCm()) >> 8) * trust) >> 12;
  const I32 slopeGain = inward ? -perCm : perCm;
  const I32 kept = kFullGain - ((gain * trust) >> 12);

  const I32 y = row.yOf(hit.pad());
  const I32 yError = limit(y - state.y, kMostCorrection);
  state.y = y - roundShift(kept * yError, 12);
  state.slope = limit(state.slope + roundShift(slopeGain * yError, 10), kMostSlope);

  const U32 time = hit.time() << 8;
  const I32 timeError = limit(static_cast<I32>(time - state.time) >> 4, kMostCorrection);
  state.time = time - static_cast<U32>(roundShift(kept * timeError, 8));
  state.drift = limit(state.drift + roundShift(slopeGain * timeError, 12), kMostDrift);

  state.gain = greater(gain - ((gainSquared * 9) >> 6), state.leastGain);
  state.place = hit.place();
}

KOKKOS_FORCEINLINE_FUNCTION U32 nearestCentreIf(bool narrow, U32 position) {
  return narrow ? (position + 32) & ~U32{63} : position;
}

struct Model {
  static constexpr bool kMayStray = false;
  static constexpr U32 kRowWords = 2;
  struct Arithmetic {};
  template <template <class> class Cell>
  using StateOf = Members<Cell>;
  using Words = Kokkos::Array<U32, kRowWords>;

  UnmanagedView<const U32> rowWords;  ///< All positions, then all scales.
  I32 field;                          ///< In gauss.

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    visit(a.x, b.x), visit(a.y, b.y), visit(a.slope, b.slope), visit(a.curvature, b.curvature), visit(a.time, b.time);
    visit(a.drift, b.drift), visit(a.gain, b.gain), visit(a.leastGain, b.leastGain), visit(a.place, b.place);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 rowWord(std::size_t word, std::size_t row) const {
    return rowWords(word * kRows + row);
  }

  [[nodiscard]] KOKKOS_FUNCTION State start(Hit first, U32 qPtA) const {
    return startAt({rowWord(0, rowAt(first.place())), rowWord(1, rowAt(first.place()))}, field, first, qPtA);
  }

  KOKKOS_FUNCTION static void detour(State& state, Hit hit) { turn(state, sectorAt(hit.place())); }

  KOKKOS_FORCEINLINE_FUNCTION static U32 advance(State& state, const Words& row) {
    const I32 dx = Row{row[0], row[1]}.x() - state.x;
    moveBy(state, dx);
    return static_cast<U32>(dx);
  }

  template <bool kDecodes>
  KOKKOS_FORCEINLINE_FUNCTION static Hit predictAndCorrect(State& state, const Words& words, Hit hit, U32 dx) {
    const Row row{words[0], words[1]};
    const U32 pad = nearestCentreIf(hit.has(Hit::kNarrowPad), row.padOf(state.y));
    const U32 time = nearestCentreIf(hit.has(Hit::kNarrowTime), (state.time + 128) >> 8);
    const Hit result =
        kDecodes ? hit.at(hit.time() + time, hit.pad() + pad) : hit.at(hit.time() - time, hit.pad() - pad);
    if constexpr (kDecodes) {
      correct(state, row, result, static_cast<I32>(dx) < 0);
    } else {
      correct(state, row, hit, static_cast<I32>(dx) < 0);
    }
    return result;
  }
};

/// Copies the rows' constants to `room`.
Model modelOnDevice(const Context& context, float solenoidBz, UnmanagedView<U32> room);

}  // namespace tpczip::detail::model::helix
