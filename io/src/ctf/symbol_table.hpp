#pragma once

#include <memory>

#include "ctf/block.hpp"

namespace tpczip::detail::ctf {

/// How often a value occurs.
struct Count {
  std::int32_t value;
  std::uint32_t count;
};
/// By ascending value, and without those that do not occur.
using Counts = std::vector<Count>;

std::uint64_t sumOf(const Counts& counts);

/// `words` has a count for each value from `min` on.
Counts countsFrom(std::span<const std::uint32_t> words, std::int32_t min);

/// The frequencies, and then the escape's, that ANS 1.0 embeds for a block with these counts. They add up to 2^bits if
/// O2 could have chosen `bits`.
Counts embeddedFrequencies(const Counts& counts, std::uint32_t bits, std::uint32_t sortedSymbols);

/// The slots of a symbol.
struct Range {
  std::uint32_t start;
  std::uint32_t frequency;
};
/// A vector instruction loads it whole.
struct alignas(16) Symbol {
  Range range;
  std::uint32_t value;
};
/// The values in ascending order, and then the escape. Their ranges follow each other from 0 to 2^bits, and only the
/// escape's may be empty.
using SymbolTable = std::vector<Symbol>;
using SharedTable = std::shared_ptr<const SymbolTable>;

/// What an external dictionary has for one block. It makes each table once for all frames, and threads may share it.
class ExternalCounts {
 public:
  ExternalCounts() : ExternalCounts(Counts()) {}
  /// If they end with a count of 0, those before it are scaled already, and end with the escape's.
  explicit ExternalCounts(Counts counts);

  [[nodiscard]] const Counts& counts() const { return counts_; }
  [[nodiscard]] SharedTable tableFor(const BlockRecord& record) const;

 private:
  struct Tables;

  Counts counts_;
  std::shared_ptr<Tables> tables_;
};

/// The table of a block with a checked record: from its own dictionary, at the start of `payload`, or else from
/// `external`. It is empty unless the block has entropy-coded values. Throws for one that is not sound.
SharedTable tableOf(const BlockRecord& record, std::span<const std::uint32_t> payload, const ExternalCounts& external);

}  // namespace tpczip::detail::ctf
