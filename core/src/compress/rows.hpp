#pragma once

#include "cluster/truncation.hpp"
#include "compress/reject.hpp"

namespace tpczip::detail {

/// Fills `counts` with the number of unattached clusters in each row.
void countUnattached(const Context& context, const Input& input, UnmanagedView<const U32> statuses,
                     UnmanagedView<U32> counts);

/// Truncates each cluster. Attached ones go to their slots in `late.attached`, tagged with their place; unattached ones
/// are sorted and go to their columns. Gives the digest of both. The statuses are void afterwards.
Scalar encodeRows(const Context& context, const Input& input, const CompressionSettings& settings,
                  const CompressionScratch& scratch, const CompressionScratch::Late& late,
                  const DeviceCompressedFrame& compressed);

/// What both shapes know and do for each cluster.
struct RowEncoding {
  Input input;
  UnmanagedView<const U32> statuses;
  Truncation truncate;
  SortOrder order;  ///< None without differences.
  U32 stepMask;     ///< All ones with differences, else 0.
  Segments rows;
  UnmanagedView<Record> attached;
  FieldViews columns;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(std::size_t cluster, U32 place) const {
    return Record::of(truncate(input.fields.fields(cluster)), place);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::size_t index, const Record& record, const Record& previous) const {
    columns.store(index,
                  record.at(record.time() - (previous.time() & stepMask), record.pad() - (previous.pad() & stepMask)));
  }
};

}  // namespace tpczip::detail
