#include "frame/device_checks.hpp"

#include "cluster/record.hpp"
#include "support/loops.hpp"

namespace tpczip::detail {

ColumnLayout checkedCounts(const Launcher& launcher, const DeviceCompressedFrame& compressed) {
  const FrameHeader& header = compressed.header;
  const U16* const lengths = compressed.nTrackClusters.data();
  const auto empty = firstWhere(
      launcher, "tpczip::check::emptyTracks", static_cast<U32>(header.nTracks),
      KOKKOS_LAMBDA(std::size_t track) { return lengths[track] == 0; });
  if (empty) failData("nTrackClusters: entry " + std::to_string(*empty) + " is 0, but a stored track has clusters");
  return {checkedSegments(launcher, "nTrackClusters", compressed.nTrackClusters, header.nAttachedClusters,
                          "attached clusters"),
          checkedSegments(launcher, "nSliceRowClusters", compressed.nSliceRowClusters, header.nUnattachedClusters,
                          "unattached clusters")};
}

void checkTrackTimes(const Launcher& launcher, const DeviceCompressedFrame& compressed) {
  checkBelow(launcher, "timeA", compressed.timeA, kTimeLimit, "2^24");
  checkBelow(launcher, "timeResA", compressed.timeResA, kTimeLimit, "2^24");
}

void checkRowTimes(const Launcher& launcher, const DeviceCompressedFrame& compressed) {
  checkBelow(launcher, "timeDiffU", compressed.timeDiffU, kTimeLimit, "2^24");
}

}  // namespace tpczip::detail
