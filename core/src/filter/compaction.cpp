#include "filter/compaction.hpp"

#include "execution/loops.hpp"
#include "frame/device_checks.hpp"
#include "frame/field_views.hpp"
#include "tpczip/filter.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {

namespace {

template <class... Views>
void shortenTo(U32 length, Views&... views) {
  ((views = Kokkos::subview(views, Kokkos::make_pair(U32{0}, length))), ...);
}

}  // namespace

FilterScratch prepareFilter(const Context& context, const DeviceFrame& frame) {
  checkLengths(frame);
  const FrameShape shape = frame.shape();
  auto scratch = context.scratch<FilterScratch>(shape);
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
  return scratch;
}

void compactClusters(const Context& context, const ClusterMarks& marks, UnmanagedView<U32> newPlaces,
                     DeviceFrame& frame) {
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
      "tpczip::filter::compact", context.exec(), count, ScanSum<U32>{},
      KOKKOS_LAMBDA(U64 index)->U32 { return keep(index); },
      KOKKOS_LAMBDA(U64 index, const ScanPrefix<U32>& prefix, U32 stays) {
        if (stays != 0) kept(prefix.exclusive) = fields.load(index);
        if (stays != 0 && newPlaces.size() != 0) newPlaces(index) = prefix.exclusive;
        const U32 row = sectorRows(index);
        if (index == 0 || sectorRows(index - 1) != row) Kokkos::atomic_sub(&counts(row), prefix.exclusive);
        if (index + 1 == count || sectorRows(index + 1) != row) Kokkos::atomic_add(&counts(row), prefix.inclusive);
      },
      context.scanState(), context.scanOptions());
  const U32 remaining = context.fetch(UnmanagedView<const U32>(total.data(), 1), 0);
  forEach(
      context, "tpczip::filter::store", remaining,
      KOKKOS_LAMBDA(std::size_t index) { fields.store(index, kept(index)); });
  forEachClusterField([&](const char*, auto& view) { shortenTo(remaining, view); }, frame);
}

void markWholeTracks(const Context& context, const FilterScratch& scratch, const DeviceFrame& frame) {
  scanLengths(context, frame.nHits, scratch.hitStarts);
  const Segments hits{scratch.hitStarts, lengthOf(frame.nHits)};
  const UnmanagedView<const U32> hitCluster = frame.hitCluster;
  const UnmanagedView<U8> marks = scratch.marks;
  const UnmanagedView<U32> trackMarks = scratch.trackMarks;
  const UnmanagedView<U32> keptLengths = scratch.keptLengths;
  forEach(
      context, "tpczip::filter::markTracks", hits.count, KOKKOS_LAMBDA(U32 track) {
        const auto own = slice(hitCluster, hits.starts(track), hits.length(track));
        U32 stays = 0;
        for (U32 hit = 0; hit < own.size(); ++hit) stays |= marks(own(hit));
        trackMarks(track) = stays;
        keptLengths(track) = stays * lengthOf(own);
        for (U32 hit = 0; hit < keptLengths(track); ++hit) marks(own(hit)) = 1;
      });
}

UnmanagedView<const U32> compactTracks(const Context& context, const FilterScratch& scratch, DeviceFrame& frame) {
  const Scalar tracks = scanLengths(context, scratch.trackMarks, scratch.trackRanks);
  const Segments kept = segmentsOf(context, scratch.keptLengths, scratch.keptStarts);
  const UnmanagedView<const U32> hitCluster = frame.hitCluster;
  const UnmanagedView<const float> qPt = frame.qPt;
  const UnmanagedView<U32> nHits = frame.nHits;
  forEach(
      context, "tpczip::filter::compactTracks", kept.count, KOKKOS_LAMBDA(U32 track) {
        if (scratch.trackMarks(track) == 0) return;
        const U32 rank = scratch.trackRanks(track);
        scratch.keptTracks(rank) = track;
        scratch.keptQPt(rank) = qPt(track);
        nHits(rank) = kept.length(track);
        for (U32 hit = 0; hit < kept.length(track); ++hit)
          scratch.keptHits(kept.starts(track) + hit) = scratch.newPlaces(hitCluster(scratch.hitStarts(track) + hit));
      });
  const auto remaining = static_cast<U32>(context.valueOf(tracks));
  shortenTo(remaining, frame.qPt, frame.ok, frame.looper, frame.nHits);
  shortenTo(static_cast<U32>(kept.total), frame.hitCluster, frame.hitState);
  context.copy(viewAs<U8>(frame.qPt), viewAs<const U8>(slice(scratch.keptQPt, 0, remaining)));
  context.copy(viewAs<U8>(frame.hitCluster), viewAs<const U8>(slice(scratch.keptHits, 0, kept.total)));
  return slice(scratch.keptTracks, 0, remaining);
}

ClusterMarks prepareMarks(const ExecSpace& exec, const DeviceFrame& frame, Workspace& workspace) {
  if (const FrameShape shape = frame.shape(); shape.tracks != 0 || shape.hits != 0 || shape.hasAttachment) {
    throw Error(ErrorKind::badArgument, "a frame with tracks cannot be filtered: their hits would lose their clusters");
  }
  const FilterScratch scratch = prepareFilter({exec, workspace}, frame);
  return {scratch.marks, scratch.sectorRows};
}

void keepMarked(const ExecSpace& exec, const ClusterMarks& marks, Workspace& workspace, DeviceFrame& frame) {
  compactClusters({exec, workspace}, marks, {}, frame);
  waitFor(exec, "tpczip::filter");
}

}  // namespace tpczip::detail
