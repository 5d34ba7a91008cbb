#pragma once

#include <limits>
#include <type_traits>

#include "execution/crews.hpp"

namespace tpczip::detail::refit {

inline constexpr U32 kBlockHits = 8;
/// The charge of a hit that is not used. It is above all others.
inline constexpr I32 kNoCharge = std::numeric_limits<I32>::max();
/// The kinds of charge that a hit has: qTot, and qTot per cm of its path across the field.
enum ChargeKind : U8 { plainCharge, pathCharge };
inline constexpr std::size_t kChargeKinds = 2;

/// Consecutive hits of a track, one in each vector lane. Lengths are in cm, in the global frame.
struct HitBlock {
  template <class T>
  using Lanes = Kokkos::Array<T, kBlockHits>;

  Lanes<float> x, y;
  Lanes<float> time;  ///< As stored. A float holds its 24 bits.
  Lanes<float> side;  ///< 1 or -1; 0 for a hit that is not used, and behind the last.
  /// The row's normal, times qTot over the row's pitch.
  Lanes<float> normalX, normalY;
  Lanes<float> arc;  ///< The distance along the circle.
  Kokkos::Array<Lanes<I32>, kChargeKinds> charges;
};

/// One hit of a block.
struct Hit {
  HitBlock* block;
  std::size_t lane;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& x() const { return block->x[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& y() const { return block->y[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& time() const { return block->time[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& side() const { return block->side[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& normalX() const { return block->normalX[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& normalY() const { return block->normalY[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float& arc() const { return block->arc[lane]; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION I32& charge(std::size_t kind) const { return block->charges[kind][lane]; }
  /// 1 if it is used, or else 0.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION float weight() const { return side() * side(); }
};

/// The hits of one track, from its outer end inwards, and the crew that works on them.
template <class Crew>
struct Hits {
  Crew crew;
  HitBlock* blocks;
  U32 blockCount;

  KOKKOS_FORCEINLINE_FUNCTION Hit operator[](std::size_t index) const {
    return {blocks + index / kBlockHits, index % kBlockHits};
  }

  /// The sums of the N values of terms(hit), over all hits of the blocks. `terms` may change its own hit.
  template <class T, std::size_t N, class Terms>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Kokkos::Array<T, N> sums(const Terms& terms) const {
    Kokkos::Array<T, N> totals{};
    if constexpr (std::is_same_v<Crew, Alone>) {
      // Each lane has sums of its own, so that the order of the additions is the same for every width of vector.
      Kokkos::Array<HitBlock::Lanes<T>, N> partial{};
      for (U32 block = 0; block < blockCount; ++block) {
        TPCZIP_INDEPENDENT
        TPCZIP_UNROLL(1)  // GCC would unroll it first, and then not vectorise it.
        for (std::size_t lane = 0; lane < kBlockHits; ++lane) {
          const Kokkos::Array<T, N> values = terms(Hit{blocks + block, lane});
          TPCZIP_UNROLL(16)
          for (std::size_t term = 0; term < N; ++term) partial[term][lane] += values[term];
        }
      }
      for (std::size_t term = 0; term < N; ++term) {
        TPCZIP_UNROLL(1)
        for (std::size_t lane = 0; lane < kBlockHits; ++lane) totals[term] += partial[term][lane];
      }
    } else {
      crew.each(blockCount * kBlockHits, [&](std::size_t index) {
        const Kokkos::Array<T, N> values = terms((*this)[index]);
        for (std::size_t term = 0; term < N; ++term) totals[term] += values[term];
      });
      for (std::size_t term = 0; term < N; ++term) totals[term] = crew.sum(totals[term]);
    }
    return totals;
  }
};

}  // namespace tpczip::detail::refit
