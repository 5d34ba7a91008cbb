#pragma once

#include "compress/input.hpp"

namespace tpczip::detail {

/// The rows of unattached clusters. Waits for their total.
Segments countUnattached(const Launcher& launcher, const Input& input, const U32* fates);

}  // namespace tpczip::detail
