#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ctf/block_coding.hpp"

// O2 makes a block's embedded dictionary from the block's values, so an archive need not store it.
// docs/specs/ctf-format.md has the rule, which is frozen. The first two functions take the checked record of an
// entropy-coded block that has values.
namespace tpczip::detail::ctf {

/// Empty if there are too many different values, or if their counts would take too many words.
Words dictionaryOfValues(const BlockRecord& record, const BlockValues& values, std::uint32_t sortedSymbols);

/// The `sortedSymbols` with which the values give exactly this dictionary, if one is found.
std::optional<std::uint32_t> findSortedSymbols(const BlockRecord& record, const BlockValues& values,
                                               std::span<const std::uint32_t> dictionary);

/// Of a new block of ANS 1.0, by O2's rules. `record` has the count, and the least and the greatest value. It gets the
/// dictionary's own, its bits and its length. Empty if no table suits the values.
Words newDictionary(BlockRecord& record, const BlockValues& values);

}  // namespace tpczip::detail::ctf
