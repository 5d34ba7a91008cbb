#pragma once

#include "ans/tables.hpp"
#include "support/offsets.hpp"

namespace tpczip::detail::ans {

/// All blocks of a frame. At least four readable bytes follow the last.
struct CodedBlocks {
  const U8* bytes;
  Segments words;  ///< A segment of 32-bit words for each block.
  const DecoderTable* tables;
};

/// Decodes a stream whose blocks begin at `firstBlock`, and returns the number of the block after them.
/// Damaged blocks give wrong values, but no access out of bounds.
template <class Stream>
U32 decodeBlocks(const Launcher& launcher, const CodedBlocks& blocks, U32 firstBlock, const Stream& stream);

}  // namespace tpczip::detail::ans
