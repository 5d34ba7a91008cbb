#include "decompress/rows.hpp"

#include "decompress/rows_host.hpp"
#include "decompress/rows_team.hpp"

namespace tpczip::detail {

Scalar layOutRows(const Context& context, const Segments& unattachedRows, const AttachedPlaces& attached,
                  const DecompressionScratch& scratch, const DeviceFrame& frame) {
  const UnmanagedView<U32> counts = frame.nClusters;
  const Segments attachedRows = attached.rows;
  forEach(
      context, "tpczip::decodeRows::counts", kSectorRows,
      KOKKOS_LAMBDA(U32 row) { counts(row) = unattachedRows.length(row) + attachedRows.length(row); });
  scanLengths(context, counts, scratch.rowStarts);
  return largestOf(context, counts);
}

Scalar decodeRows(const Context& context, const DeviceCompressedFrame& compressed, const Segments& unattachedRows,
                  const AttachedPlaces& attached, const Segments& rows, const DecompressionScratch::Late& late,
                  const DeviceFrame& frame) {
  KOKKOS_ASSERT(context.holds(late) && rows.total == unattachedRows.total + attached.rows.total);
  KOKKOS_ASSERT(late.wholeRows == (late.sort.kernels == Kernels::team));
  // A second pass of the model needs its `keptLengths`.
  KOKKOS_ASSERT(
      areApart(late.records, late.sort.workerArrays, late.sort.dealt, late.sorted, late.model.strays.keptLengths));
  const bool differences = (compressed.header.nCompressionModes & kModeDifferences) != 0;
  const RowDecoding job{unattachedFieldsOf(compressed),
                        unattachedRows,
                        attached.rows,
                        rows,
                        differences,
                        late.records,
                        fieldsOf(frame),
                        frame.hitCluster};
  return (late.sort.kernels == Kernels::team ? decodeRowsInTeams : decodeRowsOnHost)(context, job, late);
}

}  // namespace tpczip::detail
