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

/// The policies of all kernels have this. Without it Kokkos 4 passes a large functor through the GPU's one constant
/// buffer, for which kernels on different instances then wait in turn.
using PassedAsArgument = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

/// One allocation that only grows. Copies share it, as Views do.
template <class Space, class T = std::uint8_t>
class Storage {
 public:
  /// `count` values at a multiple of 64 bytes, with slack behind them for whole-vector reads. They are unspecified.
  /// Drop the Views of an earlier call first, or the old memory is held while the new is allocated.
  Kokkos::View<T*, Space> reserve(const ExecSpace& exec, const char* label, std::size_t count);

  /// The values that `reserve` allocates, if it has to.
  static std::size_t capacityFor(std::size_t count);

 private:
  Kokkos::View<T*, Space> memory_;
};

/// The memory of a frame's columns. Kokkos lets only Views of one type share an allocation, so each type has its own.
template <class Space>
struct ColumnStorage {
  Storage<Space, std::uint8_t> u8;
  Storage<Space, std::uint16_t> u16;
  Storage<Space, std::uint32_t> u32;
  Storage<Space, float> f32;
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
