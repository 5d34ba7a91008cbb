#pragma once

#include "ans/fields.hpp"
#include "support/launcher.hpp"

namespace tpczip::detail::ans {

inline constexpr std::size_t kTableEntries = std::size_t{kTables} * kAlphabet;
/// A byte for each table, the length of its description in 16-bit words, filled up to whole 32-bit words.
inline constexpr U32 kDirectoryBytes = divideUp(kTables, 4U) * 4;

/// The directory and the descriptions after it, on the device. The size is a multiple of 4.
struct TableBytes {
  const U8* data;
  U32 size;
};

struct Tables {
  const U32* ranges;  ///< For each table and symbol: its frequency | its first slot << 16.
  const U8* symbols;  ///< For each table and slot; null unless for decoding.
};

/// Chooses the contexts that repay a table of their own, and describes the tables. `counts` has kTableEntries entries,
/// those of the shared tables being 0, and is changed.
TableBytes describeTables(const Launcher& launcher, U32* counts);

/// Both sides build their tables from the same bytes. Any bytes give valid tables, if there is a whole directory.
Tables buildTables(const Launcher& launcher, TableBytes bytes, bool forDecoding);

/// Adds to each field's entry of `bits` what its symbols take with these tables, within 0.002 bit each.
void addSymbolBits(const Launcher& launcher, const U32* counts, const Tables& tables, U64* bits);

}  // namespace tpczip::detail::ans
