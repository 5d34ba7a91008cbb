#pragma once

#include "cluster/record.hpp"
#include "support/offsets.hpp"

namespace tpczip::detail {

/// The portable row sort: the indices of `records`, with each row in `order`, which is not none.
/// Its faster counterpart for a CPU, which the `host` kernels call row by row, is in bucket_sorter.hpp.
const U32* sortRows(const Launcher& launcher, const Segments& rows, const Record* records, SortOrder order);

}  // namespace tpczip::detail
