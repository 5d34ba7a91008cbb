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
  KOKKOS_FORCEINLINE_FUNCTION void eachWithAtomics(U32 count, const Body& body) const {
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

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION static I32 largest(U32 begin, U32 end, const Term& term) {
    constexpr U32 kLanes = 16;
    I32 most = 0;
    for (; begin < end; begin += kLanes) {
      const auto left = static_cast<I32>(end - begin);
      TPCZIP_UNROLL(1)
      for (I32 lane = 0; lane < I32{kLanes}; ++lane)
        most = greater(most, term(std::size_t{begin} + lane) & ((lane - left) >> 31));
    }
    return most;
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
