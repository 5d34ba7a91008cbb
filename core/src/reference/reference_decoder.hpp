#pragma once

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"

namespace tpczip::detail {

/// What `decompress` does without filters, in plain serial code that is written from the specification alone.
/// Checks the digest, and throws Error for bad input; the values of `frame` are then unspecified.
void referenceDecompress(const HostCompressedFrame& compressed, bool withTracks, HostFrame& frame);

}  // namespace tpczip::detail
