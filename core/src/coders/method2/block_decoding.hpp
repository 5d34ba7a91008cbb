#pragma once

#include "coders/method2/layout.hpp"

namespace tpczip::detail::ans::method2 {

/// The blocks of a frame, with an index that has been checked.
struct CodedBlocks {
  UnmanagedView<const U16> words;
  UnmanagedView<const IndexEntry> index;
  UnmanagedView<const U32> slots;
  Parameters parameters;
  /// If `index` has only some blocks of two streams: where the entries of each go, and how many are the first stream's.
  UnmanagedView<const Block> chosen{};
  U32 chosenOfFirst = 0;
};

/// Decodes two streams, whose blocks follow each other from `firstBlock` on. Damaged blocks give wrong values, but no
/// access out of bounds.
template <class First, class Second>
void decodeBlocks(const Context& context, const CodedBlocks& blocks, U32 firstBlock, const First& first,
                  const Second& second);

}  // namespace tpczip::detail::ans::method2
