#pragma once

#include "ans/streams.hpp"
#include "support/launcher.hpp"

namespace tpczip::detail::ans {

/// The encoder's first pass: runs the models over a sample of the frame, and counts each table's symbols.
U32* countSymbols(const Launcher& launcher, const Streams& streams);

}  // namespace tpczip::detail::ans
