#include "compress/rows.hpp"

#include "compress/rows_host.hpp"
#include "compress/rows_team.hpp"

namespace tpczip::detail {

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
