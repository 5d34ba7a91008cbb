#pragma once

#include "compress/input.hpp"

namespace tpczip::detail {

/// Fills `counts` with the number of unattached clusters in each row.
void countUnattached(const Context& context, const Input& input, UnmanagedView<const U32> statuses,
                     UnmanagedView<U32> counts);

}  // namespace tpczip::detail
