#include "tpczip/mirror.hpp"

#include <type_traits>

#include "tpczip/internal/frame_checks.hpp"
#include "tpczip/internal/frame_columns.hpp"
#include "tpczip/internal/testing_switches.hpp"

namespace tpczip {
namespace {

template <class From, class To>
void copyMirror(const ExecSpace& exec, const Frame<From>& from, Frame<To>& to) {
  detail::checkLengths(from);
  to.solenoidBz = from.solenoidBz;
  to.maxTimeBin = from.maxTimeBin;
  to.allocate(exec, from.shape());
  detail::forEachFrameColumn(
      from.shape(),
      [&](const char*, std::uint64_t length, const auto& source, auto& target) {
        if (length != 0) Kokkos::deep_copy(exec, target, source);
      },
      from, to);
}

template <class From, class To>
void copyMirror(const ExecSpace& exec, const CompressedFrame<From>& from, CompressedFrame<To>& to) {
  detail::checkLengths(from);
  to.allocate(exec, from.header);
  forEachColumn(
      [&](ColumnInfo, const auto& source, auto& target) {
        if (source.size() != 0) Kokkos::deep_copy(exec, target, source);
      },
      from, to);
  to.knowsReach = from.knowsReach && from.reach.size() == to.reach.size();
  if (to.knowsReach) Kokkos::deep_copy(exec, to.reach, from.reach);
}

template <class From, class To>
void copyMirror(const ExecSpace& exec, const Bytes<From>& from, Bytes<To>& to) {
  to.allocate(exec, from.view.size());
  if (from.view.size() != 0) Kokkos::deep_copy(exec, to.view, from.view);
}

template <class From, class To>
void shareOrCopy(const ExecSpace& exec, const From& from, To& to) {
  if constexpr (std::is_same_v<From, To>) {
    if (!detail::testingSwitches().separateMirrors) {
      to = from;
      return;
    }
    to = {};  // It may still share the memory of `from`.
  }
  copyMirror(exec, from, to);
}

}  // namespace

void toDevice(const ExecSpace& exec, const HostFrame& from, DeviceFrame& to) { shareOrCopy(exec, from, to); }
void toDevice(const ExecSpace& exec, const HostCompressedFrame& from, DeviceCompressedFrame& to) {
  shareOrCopy(exec, from, to);
}
void toDevice(const ExecSpace& exec, const Bytes<MirrorSpace>& from, Bytes<DeviceSpace>& to) {
  shareOrCopy(exec, from, to);
}
void toHost(const ExecSpace& exec, const DeviceFrame& from, HostFrame& to) { shareOrCopy(exec, from, to); }
void toHost(const ExecSpace& exec, const DeviceCompressedFrame& from, HostCompressedFrame& to) {
  shareOrCopy(exec, from, to);
}
void toHost(const ExecSpace& exec, const Bytes<DeviceSpace>& from, Bytes<MirrorSpace>& to) {
  shareOrCopy(exec, from, to);
}

}  // namespace tpczip
