#pragma once

#include "ctf/block.hpp"

namespace tpczip::detail::ctf {

/// How often a value occurs.
struct Count {
  std::int32_t value;
  std::uint32_t count;
};
/// By ascending value, and without those that do not occur.
using Counts = std::vector<Count>;

/// `words` has a count for each value from `min` on.
Counts countsFrom(std::span<const std::uint32_t> words, std::int32_t min);

struct Symbol {
  std::uint32_t start;
  std::uint32_t frequency;
  std::uint32_t value;
};
/// The values in ascending order, and then the escape. Their ranges follow each other from 0 to 2^bits.
using SymbolTable = std::vector<Symbol>;

/// The table of an entropy-coded block with a checked record: from its own dictionary, at the start of `payload`, or
/// else from `external`. Throws for one that is not sound.
SymbolTable tableOf(const BlockRecord& record, std::span<const std::uint32_t> payload, const Counts& external);

}  // namespace tpczip::detail::ctf
