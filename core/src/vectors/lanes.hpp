#pragma once

#include <type_traits>

#include "execution/views.hpp"

namespace tpczip::detail {

/// An array of T, stored word by word, so that its entries can run in vector lanes. `T::zip(visit, a, b)` calls
/// visit(a's, b's) for each of the `T::kWords` members that are kept.
template <class T, class Storage = UnmanagedView<U32>>
struct Lanes {
  Storage words;
  std::size_t stride;

  KOKKOS_FORCEINLINE_FUNCTION T operator[](std::size_t at) const {
    T value{};
    T::zip(
        [&](auto& member, auto& /*same*/) {
          member = static_cast<std::remove_reference_t<decltype(member)>>(words[at]);
          at += stride;
        },
        value, value);
    return value;
  }

  KOKKOS_FORCEINLINE_FUNCTION void set(std::size_t at, const T& value) const {
    T::zip(
        [&](auto member, auto /*same*/) {
          words[at] = static_cast<U32>(member);
          at += stride;
        },
        value, value);
  }
};

/// Without a branch: `mask` is all ones or 0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T blended(U32 mask, T ifOnes, const T& ifZero) {
  T::zip([&](auto& own, auto other) { own = static_cast<decltype(other)>((own & mask) | (other & ~mask)); }, ifOnes,
         ifZero);
  return ifOnes;
}

}  // namespace tpczip::detail
