#pragma once

#include "execution/loops.hpp"
#include "execution/vectors.hpp"
#include "finder/sweep.hpp"

namespace tpczip::detail::finder {

/// The crew of one thread, with followers or candidates in its vector lanes.
struct Alone {
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(U32 count, const Body& body) const {
    TPCZIP_INDEPENDENT
    for (std::size_t at = 0; at < count; ++at) body(at);
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void eachScalar(U32 count, const Body& body) const {
    for (std::size_t at = 0; at < count; ++at) body(keptScalar(at));
  }

  template <class Test>
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 select(U32 count, const UnmanagedView<U32>& chosen,
                                                       const Test& test) const {
    U32 total = 0;
    for (U32 at = 0; at < count; ++at) {
      chosen(total) = at;
      total += static_cast<U32>(test(at));
    }
    return total;
  }

  KOKKOS_FORCEINLINE_FUNCTION static void addUp(U32 count, const UnmanagedView<U32>& values) {
    U32 sum = 0;
    for (std::size_t at = 0; at < count; ++at) values(at) = sum += values(at);
  }

  /// A vector of each window in a round, since a branch on a window's length cannot be predicted.
  template <class WindowOf, class Term>
  KOKKOS_FORCEINLINE_FUNCTION void largestInWindows(U32 count, const UnmanagedView<U32>& results,
                                                    const UnmanagedView<U32>& open, const WindowOf& windowOf,
                                                    const Term& term) const {
    constexpr I32 kLanes = 16;
    each(count, [&](std::size_t at) { results(at) = 0; });
    U32 opened = select(count, open, [&](U32 at) { return windowOf(at).begin != windowOf(at).end; });
    for (U32 done = 0; opened != 0; done += kLanes) {
      U32 kept = 0;
      for (U32 turn = 0; turn < opened; ++turn) {
        const U32 at = open(turn);
        const std::size_t first = windowOf(at).begin + done;
        const auto left = static_cast<I32>(windowOf(at).end - first);
        I32 most = 0;
        TPCZIP_UNROLL(1)
        for (I32 lane = 0; lane < kLanes; ++lane) most = greater(most, term(at, first + lane) & ((lane - left) >> 31));
        results(at) = greater(results(at), static_cast<U32>(most));
        open(kept) = at;
        kept += static_cast<U32>(left > kLanes);
      }
      opened = kept;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static U32 fetchAdd(U32& word, U32 step) { return (word += step) - step; }
  KOKKOS_FORCEINLINE_FUNCTION static void raise(U64& word, U64 value) { word = greater(word, value); }
};

inline void sweepOnHost(const Context& context, const Sweeping& job) {
  forEachTask(
      context, "tpczip::findTracks::sweep", kSectors,
      KOKKOS_LAMBDA(U32 /*worker*/, U32 sector) { SectorSweep<Alone>({}, job, sector).run(); });
}

}  // namespace tpczip::detail::finder
