#pragma once

#include <cstdint>

#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {
namespace detail {

struct ClusterMarks {
  DeviceView<std::uint8_t> keep;
  DeviceView<const std::uint16_t> sectorRow;
};

/// Checks the frame, and gives room for a mark on each cluster.
ClusterMarks prepareMarks(const ExecSpace& exec, const DeviceFrame& frame, Workspace& workspace);
void keepMarked(const ExecSpace& exec, const ClusterMarks& marks, Workspace& workspace, DeviceFrame& frame);

}  // namespace detail

/// Keeps the clusters for which `predicate(const Cluster&)` holds, in their order. It runs on the device.
/// The frame has no tracks and no attachment words. Its Views are changed in place and shortened. Waits for `exec`.
template <class Predicate>
void keepClusters(const ExecSpace& exec, const Predicate& predicate, Workspace& workspace, DeviceFrame& frame) {
  const detail::ClusterMarks marks = detail::prepareMarks(exec, frame, workspace);
  Kokkos::parallel_for(
      "tpczip::keepClusters", Kokkos::RangePolicy<ExecSpace>(exec, 0, marks.keep.size()),
      KOKKOS_LAMBDA(std::size_t index) {
        const std::uint32_t sectorRow = marks.sectorRow(index);
        const Cluster cluster{frame.time(index),
                              frame.pad(index),
                              frame.sigmaTime(index),
                              frame.sigmaPad(index),
                              frame.qMax(index),
                              frame.qTot(index),
                              frame.flags(index),
                              static_cast<std::uint8_t>(sectorRow / kRows),
                              static_cast<std::uint8_t>(sectorRow % kRows)};
        marks.keep(index) = predicate(cluster) ? 1 : 0;
      });
  detail::keepMarked(exec, marks, workspace, frame);
}

}  // namespace tpczip
