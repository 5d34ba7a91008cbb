#pragma once

#include "execution/integers.hpp"
#include "tpczip/spaces.hpp"

namespace tpczip::detail {

/// What stages take and return. The frames and the workspace own the memory, so a kernel's copies count no references.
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

}  // namespace tpczip::detail
