#pragma once

#include <string>

#include "layout/reader_state.hpp"

// The audit's walk over an HDF5 input. Each object and attribute is either one that the reader took as the format's
// own, or is looked for in the compressed file that was made from it. The caller compares the clusters themselves.
// Each call throws one Error that names all that it did not find or could not read.
namespace tpczip::detail {

/// All but the frames, and the file's bytes that lie outside HDF5's.
void accountForRoot(ReaderState& input, ReaderState& output);
void accountForFrame(ReaderState& input, ReaderState& output, const std::string& frame);

}  // namespace tpczip::detail
