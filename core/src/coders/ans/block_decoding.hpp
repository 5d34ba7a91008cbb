#pragma once

#include "coders/ans/tables.hpp"
#include "execution/segments.hpp"

namespace tpczip::detail::ans {

/// All blocks of a frame. `bytes` has at least four more.
struct CodedBlocks {
  UnmanagedView<const U8> bytes;
  Segments words;  ///< A segment of 32-bit words for each block.
  UnmanagedView<const DecoderTable> tables;
  UnmanagedView<U8> workerMemory;
};

/// Decodes a stream whose blocks begin at `firstBlock`, and returns the number of the block after them.
/// Damaged blocks give wrong values, but no access out of bounds.
template <class Stream>
U32 decodeBlocks(const Context& context, const CodedBlocks& blocks, U32 firstBlock, const Stream& stream);

}  // namespace tpczip::detail::ans
