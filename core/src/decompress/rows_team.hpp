#pragma once

#include "cluster/digest.hpp"
#include "decompress/rows.hpp"
#include "sort/row_sort_team.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {

/// Undoes the steps of all rows in one segmented scan. They go behind each row's attached clusters.
inline void undoDifferences(const Context& context, const RowDecoding& job) {
  using Item = ScanItem<Position, U32>;
  const TimedRegion region = context.region("undoDifferences");
  singlePassScan(
      "tpczip::undoDifferences", context.exec(), job.unattachedRows.total, AddPositions{},
      KOKKOS_LAMBDA(U64 index)->Item {
        const U32 row = job.unattachedRows.holding(static_cast<U32>(index));
        return {{job.columns.time(index), job.columns.pad(index)},
                !job.differences || index == job.unattachedRows.starts(row),
                row};
      },
      KOKKOS_LAMBDA(U64 index, const ScanPrefix<Position>& sum, const Item& item) {
        job.records(index + job.attachedRows.starts(item.payload + 1)) =
            job.columns.loadAttributes(index, kUnattachedTag).at(sum.inclusive.time, sum.inclusive.pad);
      },
      context.scanState(), context.scanOptions());
}

inline Scalar decodeRowsInTeams(const Context& context, const RowDecoding& job,
                                const DecompressionScratch::Late& late) {
  undoDifferences(context, job);
  const UnmanagedView<U32> sorted = late.sorted;
  sortRowsInTeams(context, job.rows, RecordArray{job.records}, SortOrder::time, late.sort, sorted);
  const TimedRegion region = context.region("storeRows");
  return sumOver(
      context, "tpczip::storeRows", static_cast<U32>(job.rows.total), KOKKOS_LAMBDA(U32 index) {
        const Record record = job.records(sorted(index));
        if (job.withTracks()) job.storeHit(index, record);
        job.output.store(index, record);
        return clusterHash(record, job.rows.holding(index));
      });
}

}  // namespace tpczip::detail
