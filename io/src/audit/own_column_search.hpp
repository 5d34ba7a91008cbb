#pragma once

#include <string>

#include "audit/copy_search.hpp"
#include "layout/reader_state.hpp"

namespace tpczip::detail {

/// Looks for the user's own columns of `frame`, which is `input`'s frame `name`, in the compressed file `output`.
/// If the clusters have changed their order, any other values with an entry for each of them are lost too.
void findOwnColumns(StoredClusterFrame& frame, const std::string& name, ReaderState& input, ReaderState& output,
                    CopySearch& search);

/// Throws unless a frame of a compressed file has its original's values for each cluster, in line with its clusters.
void compareOwnColumns(ReaderState& original, ReaderState& archive, const std::string& frame);

}  // namespace tpczip::detail
