#pragma once

#include "models/helix/helix_model.hpp"
#include "vectors/lanes.hpp"

// The finder counts costs and gains in sixteenths of a bit.
namespace tpczip::detail::finder {

namespace helix = model::helix;
using model::Hit;

inline constexpr I32 kBit = 16;

/// log2 of 1 to 65535, in sixteenths, and straight between the powers of two. AVX2 cannot count leading zeros.
KOKKOS_FORCEINLINE_FUNCTION I32 bitsOf(I32 value) {
  I32 whole = value >= 256 ? 8 : 0;
  whole += value >> whole >= 16 ? 4 : 0;
  whole += value >> whole >= 4 ? 2 : 0;
  whole += value >> whole >= 2 ? 1 : 0;
  return (whole - 1) * kBit + ((value << 4) >> whole);
}

KOKKOS_FORCEINLINE_FUNCTION I32 magnitude(I32 value) { return value < 0 ? -value : value; }

/// What the finder needs of a cluster.
struct Point {
  Hit hit;
  U32 looks;  ///< The four bytes below.

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    visit(a.hit.timeTraits, b.hit.timeTraits), visit(a.hit.padPlace, b.hit.padPlace);
    visit(a.looks, b.looks);
  }
  static constexpr U32 kWords = 3;

  KOKKOS_FORCEINLINE_FUNCTION static Point of(const Fields& fields, U32 place, I32 rarity) {
    const auto charge = static_cast<U32>(bitsOf(static_cast<I32>(fields.qMax | 1)));
    return {{fields.time | ((fields.flags & kFlagsSplit) != 0 ? Hit::kSplit : 0), fields.pad | place << 16},
            charge | fields.sigmaPad << 8 | fields.sigmaTime << 16 | static_cast<U32>(rarity) << 24};
  }

  /// log2 of qMax, in sixteenths.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 charge() const { return static_cast<I32>(looks & 0xFF); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 sigmaPad() const { return static_cast<I32>(looks >> 8 & 0xFF); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 sigmaTime() const { return static_cast<I32>(looks >> 16 & 0xFF); }
  /// What its time would cost if it stayed unattached.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32 rarity() const { return static_cast<I32>(looks >> 24); }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 row() const { return rowAt(hit.place()); }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 sector() const { return sectorAt(hit.place()); }
};

struct NumberedPoint : Point {
  U32 index;

  template <class Visit, class A, class B>
  KOKKOS_FORCEINLINE_FUNCTION static void zip(const Visit& visit, A& a, B& b) {
    Point::zip(visit, a, b);
    visit(a.index, b.index);
  }
  static constexpr U32 kWords = 4;
};

KOKKOS_FORCEINLINE_FUNCTION helix::Row rowOf(const helix::Model& model, U32 row) {
  return {model.rowWord(0, row), model.rowWord(1, row)};
}

struct Residuals {
  I32 pad, time;

  /// `state` has been moved to the hit's row.
  KOKKOS_FORCEINLINE_FUNCTION static Residuals of(Hit hit, const helix::State& state, helix::Row row) {
    return {static_cast<I32>(hit.pad() - row.padOf(state.y)),
            static_cast<I32>((hit.timeTraits << 8) - state.time) >> 8};
  }
};

}  // namespace tpczip::detail::finder
