#pragma once

#include "ans/streams.hpp"
#include "ans/tables.hpp"
#include "support/offsets.hpp"

namespace tpczip::detail::ans {

/// The coded blocks, which lie in scratch memory in the order in which they were finished. Sizes are in 32-bit words.
struct StagedBlocks {
  const U32* words;
  const U32* places;
  const U32* sizes;
  Segments packed;  ///< Where each belongs.
  const U64* bitsByField;
};

/// The encoder's second pass. If the blocks need over `mostWords`, only their sizes are valid.
StagedBlocks encodeBlocks(const Launcher& launcher, const Streams& streams, const SymbolCode* codes, U64 mostWords);

/// Copies the blocks to `words`, in order.
void packBlocks(const Launcher& launcher, const StagedBlocks& blocks, U32* words);

}  // namespace tpczip::detail::ans
