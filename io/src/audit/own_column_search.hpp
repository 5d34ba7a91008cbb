#pragma once

#include <string>

#include "audit/copy_search.hpp"
#include "reader_state.hpp"

namespace tpczip::detail {

/// Looks for the user's own columns of `frame`, which is `input`'s frame `name`, in the compressed file `output`.
/// `inExtra` is a dataset under `extra/` that is lost too if the clusters have changed their order.
void findOwnColumns(const StoredClusterFrame& frame, const std::string& name, const std::optional<std::string>& inExtra,
                    ReaderState& input, ReaderState& output, CopySearch& search);

/// Throws unless a frame of a compressed file has the own columns of its original, in line with its clusters.
void compareOwnColumns(ReaderState& original, ReaderState& archive, const std::string& frame);

}  // namespace tpczip::detail
