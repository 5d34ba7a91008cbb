#pragma once

#include "models/o2/clamps.hpp"
#include "models/o2/filter.hpp"

// Track models 2 to 4: O2's filter, between clusters and residuals.
namespace tpczip::detail::model::o2 {

struct Tables {
  U32 rowWords[3][kRows];  ///< The bits of a row's x and of its pads' width, in centimetres, and its number of pads.
  Angle angles[kSectorsPerSide];
  Gas gas[129];  ///< By |qPtA - 127|.
};

/// floor(64 * value + 0.5) modulo 2^24 for a value that is not negative, by steps that are all exact.
KOKKOS_FORCEINLINE_FUNCTION U32 inSixtyFourths(Real value) {
  const auto whole = [](Real number) { return static_cast<I32>(static_cast<float>(number)); };
  const Real scaled = choose(value < 0x1p41F, value, 0.0F) * 64.0F;
  const Real rest = scaled - Real(static_cast<float>(whole(scaled * 0x1p-24F))) * 0x1p24F;
  return static_cast<U32>(whole(rest) + (rest - static_cast<float>(whole(rest)) >= 0.5F ? 1 : 0)) & kTimeMask;
}

/// A row on one side of the detector.
struct Row {
  Real x, padWidth, halfPads, side;

  KOKKOS_FORCEINLINE_FUNCTION static Real realOf(U32 number) { return static_cast<float>(static_cast<I32>(number)); }

  KOKKOS_FORCEINLINE_FUNCTION static Row of(const Kokkos::Array<U32, 3>& words, U32 place) {
    return {Kokkos::bit_cast<float>(words[0]), Kokkos::bit_cast<float>(words[1]), realOf(words[2] / 2),
            choose(static_cast<I32>(sectorAt(place)) < static_cast<I32>(kSectorsPerSide), 1.0F, -1.0F)};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real yOf(U32 pad) const {
    return side * ((realOf(pad) * 0x1p-6F - halfPads) * padWidth);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Real zOf(U32 time) const {
    return side * (250.0F - realOf(time) * 0x1p-6F * 0x1.f4p-2F);
  }

  /// A NaN gives the last pad of the longest row, and time 0.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 padOf(Real y) const {
    const Real pad = side * y / padWidth + halfPads;
    const Real below = choose(pad < 138.0F, pad, 138.0F);
    return inSixtyFourths(choose(below > 0.0F, below, 0.0F));
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 timeOf(Real z) const {
    const Real time = (250.0F - side * z) * 0x1.0624dep+1F;
    return inSixtyFourths(choose(time > 0.0F, time, 0.0F));
  }
};

struct Model {
  static constexpr bool kMayStray = true;
  static constexpr U32 kRowWords = 3;
  using Arithmetic = StandardFloatMode;
  template <template <class> class Cell>
  using StateOf = Members<Cell>;
  using Words = Kokkos::Array<U32, kRowWords>;

  UnmanagedView<const Tables> tables;  ///< One.
  Real field;                          ///< The change of the momentum along a centimetre.
  U32 extraPads;                       ///< Added to a row's pads before the clamp: without clamps, more than any pad.
  U32 timeLimit;

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
#define TPCZIP_VISIT(Type, name) visit(a.name, b.name);
    TPCZIP_O2_STATE(TPCZIP_VISIT)
#undef TPCZIP_VISIT
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 rowWord(std::size_t word, std::size_t row) const {
    return tables(0).rowWords[word][row];
  }

  [[nodiscard]] KOKKOS_FUNCTION State start(Hit first, U32 qPtA) const {
    const Row row = Row::of(rowOf(*this, first.place()), first.place());
    const I32 qPt = static_cast<I32>(qPtA) - 127;
    return firstState(first.place(), row.x, row.yOf(first.pad()), row.zOf(first.time()), qPt,
                      tables(0).gas[greater(qPt, -qPt)]);
  }

  KOKKOS_FUNCTION void detour(State& state, Hit hit) const {
    if (hit.has(Hit::kNewLeg)) changeLeg(state, field);
    const U32 from = sectorAt(state.place) % kSectorsPerSide;
    const U32 to = sectorAt(hit.place()) % kSectorsPerSide;
    if (from != to) rotate(state, field, tables(0).angles[from], tables(0).angles[to]);
  }

  /// A second hit in the same row leaves the state as it is.
  KOKKOS_FORCEINLINE_FUNCTION U32 advance(State& state, const Words& row) const {
    const Real x = Kokkos::bit_cast<float>(row[0]);
    const bool stays = state.guideX == x;
    State moved = state;
    moveTo(moved, field, x);
    zip([stays](auto& member, const auto& after) { member = choose(stays, member, after); }, state, moved);
    return 0;
  }

  template <bool kDecodes>
  KOKKOS_FORCEINLINE_FUNCTION Hit predictAndCorrect(State& state, const Words& words, Hit hit, U32 /*carried*/) const {
    const Row row = Row::of(words, hit.place());
    const U32 pad = row.padOf(state.y);
    const U32 time = row.timeOf(state.z + state.firstZ);
    Hit result = hit.at(hit.time() - time, hit.pad() - pad);
    if constexpr (kDecodes) {
      const Hit sum = hit.at(hit.time() + time, hit.pad() + pad);
      hit = hit.at(clampedTime(sum.time(), timeLimit), clampedPad(sum.pad(), words[2] + extraPads));
      result = hit.withIf(((hit.timeTraits ^ sum.timeTraits) | (hit.padPlace ^ sum.padPlace)) != 0, Hit::kClamped);
    }
    result = result.withIf(state.failed != 0, Hit::kLost);
    absorb(state, rowAt(hit.place()), row.yOf(hit.pad()), row.zOf(hit.time()) - state.firstZ);
    state.place = hit.place();
    return result;
  }
};

}  // namespace tpczip::detail::model::o2
