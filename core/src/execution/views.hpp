#pragma once

#include "execution/integers.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip::detail {

/// What stages take and return. The frames and the workspace own the memory, so a kernel's copies count no references.
/// Raw pointers are only for leaf loops that work on the stack or read whole vectors past the end, and for tiles.
template <class T>
using UnmanagedView = Kokkos::View<T*, DeviceSpace, Kokkos::MemoryUnmanaged>;

template <class T>
using TeamScratchView = Kokkos::View<T*, ExecSpace::scratch_memory_space, Kokkos::MemoryUnmanaged>;

template <class View>
KOKKOS_INLINE_FUNCTION U32 lengthOf(const View& view) {
  return static_cast<U32>(view.extent(0));
}

/// A subview, at a fraction of its time to compile.
template <class View>
KOKKOS_INLINE_FUNCTION UnmanagedView<typename View::value_type> slice(const View& view, U64 first, U64 count) {
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  if (first + count > view.extent(0)) Kokkos::abort("tpczip: a slice is out of bounds");
#endif
  return UnmanagedView<typename View::value_type>(view.data() + first, count);
}

/// The same memory, as values of another type.
template <class T, class View>
UnmanagedView<T> viewAs(const View& view) {
  return UnmanagedView<T>(reinterpret_cast<T*>(view.data()), view.extent(0) * sizeof(*view.data()) / sizeof(T));
}

template <class A, class B>
bool overlap(const A& a, const B& b) {
  const auto begin = [](const auto& view) { return reinterpret_cast<std::uintptr_t>(view.data()); };
  const auto end = [](const auto& view) { return reinterpret_cast<std::uintptr_t>(view.data() + view.size()); };
  return greater(begin(a), begin(b)) < lesser(end(a), end(b));
}

/// Scratch Views may share memory if they are used in turn. A stage asserts this of those that it uses at once.
template <class First, class... Others>
bool areApart(const First& first, const Others&... others) {
  if constexpr (sizeof...(others) == 1) {
    return !overlap(first, others...);
  } else {
    return (!overlap(first, others) && ...) && areApart(others...);
  }
}

}  // namespace tpczip::detail
