#include "frame/device_checks.hpp"
#include "frame/pointers.hpp"
#include "support/loops.hpp"
#include "tpczip/filter.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {

ClusterMarks prepareMarks(const ExecSpace& exec, const DeviceFrame& frame, Workspace& workspace) {
  const Launcher launcher(exec, workspace);
  checkLengths(frame);
  const FrameShape shape = frame.shape();
  if (shape.tracks != 0 || shape.hits != 0 || shape.hasAttachment) {
    throw Error(ErrorKind::badArgument, "a frame with tracks cannot be filtered: their hits would lose their clusters");
  }
  const Segments rows = checkedSegments(launcher, "clusters/nClusters", frame.nClusters, shape.clusters, "clusters");
  U16* const sectorRows = launcher.scratch<U16>(kClusterScratch, shape.clusters);
  forEachTeam(
      launcher, "tpczip::filter::rows", kSectorRows, {256}, KOKKOS_LAMBDA(const Team& team) {
        const auto row = static_cast<U16>(team.league_rank());
        acrossTeam(team, rows.length(row), [&](U32 at) { sectorRows[rows.starts[row] + at] = row; });
      });
  return {DeviceView<U8>(launcher.scratch<U8>("marks", shape.clusters), shape.clusters),
          DeviceView<const U16>(sectorRows, shape.clusters)};
}

void keepMarked(const ExecSpace& exec, const ClusterMarks& marks, Workspace& workspace, DeviceFrame& frame) {
  const Launcher launcher(exec, workspace);
  const auto count = static_cast<U32>(marks.keep.size());
  const U8* const keep = marks.keep.data();
  const U16* const sectorRows = marks.sectorRow.data();
  const FieldPointers fields = fieldsOf(frame);
  U32* const counts = frame.nClusters.data();
  auto* const kept = launcher.scratch<Record>(kLargeScratch, count);
  launcher.fill(counts, 0, sizeof(U32) * kSectorRows);

  // A row's count is the prefix at its end less the prefix at its start.
  const auto total = singlePassScan(
      "tpczip::filter::compact", exec, count, ScanSum<U32>{}, KOKKOS_LAMBDA(U64 index)->U32 { return keep[index]; },
      KOKKOS_LAMBDA(U64 index, const ScanPrefix<U32>& prefix, U32 stays) {
        if (stays != 0) kept[prefix.exclusive] = fields.load(index);
        const U32 row = sectorRows[index];
        if (index == 0 || sectorRows[index - 1] != row) Kokkos::atomic_sub(counts + row, prefix.exclusive);
        if (index + 1 == count || sectorRows[index + 1] != row) Kokkos::atomic_add(counts + row, prefix.inclusive);
      },
      launcher.scanState(), launcher.scanOptions());
  const U32 remaining = launcher.fetch(total.data());
  forEach(
      launcher, "tpczip::filter::store", remaining,
      KOKKOS_LAMBDA(std::size_t index) { fields.store(index, kept[index]); });
  forEachClusterField(
      [&](const char*, auto& view) { view = Kokkos::subview(view, Kokkos::make_pair(U32{0}, remaining)); }, frame);
  exec.fence("tpczip::filter");
}

}  // namespace tpczip::detail
