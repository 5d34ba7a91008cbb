#pragma once

#include "coders/ans/lanes_coder.hpp"

namespace tpczip::detail::ans {

/// The encoder's first pass: runs the models over a sample of the frame, and counts each table's symbols.
UnmanagedView<U32> countSymbols(const Context& context, const Streams& streams, const EncodingScratch& scratch);

}  // namespace tpczip::detail::ans
