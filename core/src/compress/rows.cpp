#include "compress/rows.hpp"

#include "compress/rows_host.hpp"
#include "compress/rows_team.hpp"

namespace tpczip::detail {

void countUnattached(const Context& context, const Input& input, UnmanagedView<const U32> statuses,
                     UnmanagedView<U32> counts) {
  const TimedRegion region = context.region("countRows");
  context.fill(counts, 0);
  // Tiles of equal size rather than rows, so that a long row is shared out.
  constexpr U32 kTile = 8192;
  const U32 clusters = input.clusterCount();
  forEachTeam(
      context, "tpczip::countRows", divideUp(clusters, kTile), {256}, KOKKOS_LAMBDA(const Team& team) {
        U32 begin = static_cast<U32>(team.league_rank()) * kTile;
        const U32 tileEnd = lesser(begin + kTile, clusters);
        for (U32 row = input.rows.holding(begin); begin < tileEnd; ++row) {
          const U32 length = lesser(input.rows.starts(row + 1), tileEnd) - begin;
          const auto words = slice(statuses, begin, length);
          U32 count = 0;
          if (team.team_size() == 1) {
            for (std::size_t at = 0; at < length; ++at) count += static_cast<U32>(status::isUnattached(words(at)));
          } else {
            Kokkos::parallel_reduce(
                Kokkos::TeamThreadRange(team, length),
                [&](U32 at, U32& sum) { sum += static_cast<U32>(status::isUnattached(words(at))); }, count);
          }
          if (team.team_rank() == 0) Kokkos::atomic_add(&counts(row), count);
          begin += length;
        }
      });
}

Scalar encodeRows(const Context& context, const Input& input, const CompressionSettings& settings,
                  const CompressionScratch& scratch, const CompressionScratch::Late& late,
                  const DeviceCompressedFrame& compressed) {
  KOKKOS_ASSERT(context.holds(scratch, late));
  KOKKOS_ASSERT(
      areApart(late.attached, late.sort.workerArrays, late.sort.dealt, late.unattachedClusters, scratch.statuses));
  context.copy(viewAs<U8>(compressed.nSliceRowClusters), viewAs<const U8>(scratch.rowLengths));
  const RowEncoding job{input,
                        scratch.statuses,
                        Truncation::of(settings),
                        settings.differences ? settings.sortOrder : SortOrder::none,
                        settings.differences ? ~U32{0} : 0,
                        {scratch.rowStarts, kSectorRows, late.unattached},
                        late.attached,
                        unattachedFieldsOf(compressed)};
  return late.sort.kernels == Kernels::team ? encodeRowsInTeams(context, job, late, scratch.sortedUnattached)
                                            : encodeRowsOnHost(context, job, late.sort);
}

}  // namespace tpczip::detail
