#include "execution/loops.hpp"
#include "filter/scratch.hpp"
#include "frame/device_checks.hpp"
#include "frame/field_views.hpp"
#include "tpczip/filter.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {

ClusterMarks prepareMarks(const ExecSpace& exec, const DeviceFrame& frame, Workspace& workspace) {
  const Context context(exec, workspace);
  checkLengths(frame);
  const FrameShape shape = frame.shape();
  if (shape.tracks != 0 || shape.hits != 0 || shape.hasAttachment) {
    throw Error(ErrorKind::badArgument, "a frame with tracks cannot be filtered: their hits would lose their clusters");
  }
  const auto scratch = context.scratch<FilterScratch>(shape.clusters);
  Checks checks(context);
  const Segments rows =
      checks.addUp("clusters/nClusters", frame.nClusters, scratch.rowStarts, shape.clusters, "clusters");
  checks.finish();
  const UnmanagedView<U16> sectorRows = scratch.sectorRows;
  forEachTeam(
      context, "tpczip::filter::rows", kSectorRows, {256}, KOKKOS_LAMBDA(const Team& team) {
        const auto row = static_cast<U16>(team.league_rank());
        acrossTeam(team, rows.length(row), [&](U32 at) { sectorRows(rows.starts(row) + at) = row; });
      });
  return {scratch.marks, sectorRows};
}

void keepMarked(const ExecSpace& exec, const ClusterMarks& marks, Workspace& workspace, DeviceFrame& frame) {
  const Context context(exec, workspace);
  const auto count = static_cast<U32>(marks.keep.size());
  const UnmanagedView<const U8> keep = marks.keep;
  const UnmanagedView<const U16> sectorRows = marks.sectorRow;
  const FieldViews fields = fieldsOf(frame);
  const UnmanagedView<U32> counts = frame.nClusters;
  const UnmanagedView<Record> kept = context.scratch<FilterScratch::Late>(U64{count}, U64{0}).kept;
  KOKKOS_ASSERT(count == fields.time.size() && areApart(keep, sectorRows, kept));
  context.fill(counts, 0);

  // A row's count is the prefix at its end less the prefix at its start.
  const auto total = singlePassScan(
      "tpczip::filter::compact", exec, count, ScanSum<U32>{}, KOKKOS_LAMBDA(U64 index)->U32 { return keep(index); },
      KOKKOS_LAMBDA(U64 index, const ScanPrefix<U32>& prefix, U32 stays) {
        if (stays != 0) kept(prefix.exclusive) = fields.load(index);
        const U32 row = sectorRows(index);
        if (index == 0 || sectorRows(index - 1) != row) Kokkos::atomic_sub(&counts(row), prefix.exclusive);
        if (index + 1 == count || sectorRows(index + 1) != row) Kokkos::atomic_add(&counts(row), prefix.inclusive);
      },
      context.scanState(), context.scanOptions());
  const U32 remaining = context.fetch(UnmanagedView<const U32>(total.data(), 1), 0);
  forEach(
      context, "tpczip::filter::store", remaining,
      KOKKOS_LAMBDA(std::size_t index) { fields.store(index, kept(index)); });
  forEachClusterField(
      [&](const char*, auto& view) { view = Kokkos::subview(view, Kokkos::make_pair(U32{0}, remaining)); }, frame);
  waitFor(exec, "tpczip::filter");
}

}  // namespace tpczip::detail
