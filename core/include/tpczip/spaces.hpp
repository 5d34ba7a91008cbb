#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>

namespace tpczip {

using ExecSpace = Kokkos::DefaultExecutionSpace;
using DeviceSpace = ExecSpace::memory_space;
/// Host memory: pinned in a GPU build, and the same space as DeviceSpace in a CPU build.
using MirrorSpace = Kokkos::SharedHostPinnedSpace;

template <class T>
using DeviceView = Kokkos::View<T*, DeviceSpace>;
template <class T>
using MirrorView = Kokkos::View<T*, MirrorSpace>;

namespace detail {

/// One allocation that only grows. Copies share it, as Views do.
template <class Space>
class Storage {
 public:
  /// `bytes` bytes at a multiple of 64, with slack behind them for whole-vector reads. The contents are unspecified.
  /// Drop the Views of an earlier call first, or the old memory is held while the new is allocated.
  Kokkos::View<std::uint8_t*, Space> reserve(const ExecSpace& exec, const char* label, std::size_t bytes);

  /// What `reserve` allocates, if it has to.
  static std::size_t capacityFor(std::size_t bytes);

 private:
  Kokkos::View<std::uint8_t*, Space> memory_;
};

}  // namespace detail

/// A run of bytes whose memory is reused from frame to frame.
template <class Space>
struct Bytes {
  Kokkos::View<std::uint8_t*, Space> view;
  detail::Storage<Space> storage;

  void allocate(const ExecSpace& exec, std::size_t size) {
    view = {};
    view = storage.reserve(exec, "tpczip::bytes", size);
  }
};

}  // namespace tpczip
