#pragma once

#include "cluster/digest.hpp"
#include "compress/rows.hpp"
#include "sort/row_sort_team.hpp"
#include "tpczip/scan.hpp"

namespace tpczip::detail {

/// The unattached clusters, read from the input where they lie.
struct UnattachedRecords {
  FieldViews fields;
  Truncation truncate;
  UnmanagedView<const U32> clusters;

  KOKKOS_FORCEINLINE_FUNCTION Record operator[](U32 at) const {
    return Record::of(truncate(fields.fields(clusters(at))), 0);
  }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Position position(U32 at) const {
    return {fields.time(clusters(at)), fields.pad(clusters(at))};
  }
};

/// Runs over all clusters at once, so no row's length matters. Lists the unattached ones, and gives the digest.
inline Scalar distributeClusters(const Context& context, const RowEncoding& job, UnmanagedView<U32> unattached) {
  const TimedRegion region = context.region("compactRows");
  const UnmanagedView<const U32> statuses = job.statuses;
  singlePassScan(
      "tpczip::compactRows", context.exec(), job.input.clusterCount(), ScanSum<U32>{},
      KOKKOS_LAMBDA(U64 cluster)->U32 { return status::isUnattached(statuses(cluster)) ? 1 : 0; },
      KOKKOS_LAMBDA(U64 cluster, const ScanPrefix<U32>& prefix, U32 stays) {
        if (stays != 0) unattached(prefix.exclusive) = static_cast<U32>(cluster);
      },
      context.scanState(), context.scanOptions());
  return sumOver(
      context, "tpczip::distributeClusters", job.input.clusterCount(), KOKKOS_LAMBDA(U32 cluster)->U64 {
        const U32 word = job.statuses(cluster);
        if (word == status::kRejected) return 0;
        const U32 row = job.input.rows.holding(cluster);
        const Record record = job.load(cluster, placeOfSectorRow(row));
        if (status::isAttached(word)) job.attached(status::slot(word)) = record;
        return clusterHash(record, row);
      });
}

inline Scalar encodeRowsInTeams(const Context& context, const RowEncoding& job, const CompressionScratch::Late& late,
                                UnmanagedView<U32> sorted) {
  // `sorted` may be the statuses, which only the first step reads.
  KOKKOS_ASSERT(areApart(sorted, late.unattachedClusters, job.attached));
  Scalar digest = distributeClusters(context, job, late.unattachedClusters);
  const UnattachedRecords records{job.input.fields, job.truncate, late.unattachedClusters};
  const bool sorts = job.order != SortOrder::none;
  if (sorts) sortRowsInTeams(context, job.rows, records, job.order, late.sort, sorted);

  const TimedRegion region = context.region("storeRows");
  forEach(
      context, "tpczip::storeRows", static_cast<U32>(job.rows.total), KOKKOS_LAMBDA(U32 at) {
        const auto inOrder = [&](U32 index) { return records[sorts ? sorted(index) : index]; };
        job.store(at, inOrder(at), at == job.rows.starts(job.rows.holding(at)) ? Record{} : inOrder(at - 1));
      });
  return digest;
}

}  // namespace tpczip::detail
