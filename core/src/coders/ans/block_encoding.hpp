#pragma once

#include "coders/ans/lanes_coder.hpp"

namespace tpczip::detail::ans {

/// The encoder's second pass. The blocks go to `staged` in the order in which they are finished, as far as they fit.
/// Fills the scratch's sizes, places and starts of blocks, in 32-bit words, and gives their total.
Scalar encodeBlocks(const Context& context, const Streams& streams, const EncodingScratch& scratch,
                    UnmanagedView<U32> staged);

/// Copies the blocks to `words`, in order.
void packBlocks(const Context& context, const EncodingScratch& scratch, UnmanagedView<const U32> staged,
                UnmanagedView<U32> words);

}  // namespace tpczip::detail::ans
