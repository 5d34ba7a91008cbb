#pragma once

#include "ans/streams.hpp"
#include "support/launcher.hpp"

namespace tpczip::detail::ans {

struct Counts {
  U32* symbols;  ///< For each table and symbol.
  U64* rawBits;  ///< For each field.
};

/// The encoder's first pass: runs the models over the whole frame and counts what they ask for.
Counts countSymbols(const Launcher& launcher, const Streams& streams);

}  // namespace tpczip::detail::ans
