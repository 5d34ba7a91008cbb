#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ctf/symbol_table.hpp"

namespace tpczip::detail::ctf {

/// The value times 1.04: neighbours stay so in the cache, and the fraction, from the golden ratio, scatters the rest.
inline std::size_t hashOfValue(std::uint32_t value) { return value * std::uint64_t{0x1'09E3'779B} >> 32; }

/// Finds the range of a value. Those of a charge are a few thousand among millions, so they are hashed. Each place has
/// the most frequent of its symbols, and the others are searched for.
class ValueIndex {
 public:
  /// For about `count` values. `table` must outlive it.
  ValueIndex(const SymbolTable& table, std::size_t count);

  /// What a loop keeps in its registers.
  struct Finder {
    const std::byte* symbols;
    const std::uint32_t* places;
    std::size_t lastPlace;
    ValueIndex* index;

    [[gnu::always_inline]] Range operator()(std::uint32_t value) const {
      const auto* const symbol = reinterpret_cast<const Symbol*>(symbols + places[hashOfValue(value) & lastPlace]);
      if (symbol->value == value) [[likely]]
        return symbol->range;
      return index->search(value);
    }
  };
  Finder finder() { return {std::as_bytes(symbols_).data(), places_.data(), places_.size() - 1, this}; }

  /// The values that were asked for and that the table lacks. They got the escape's range, or some other if that is
  /// empty.
  [[nodiscard]] const Words& literals() const { return literals_; }

 private:
  Range search(std::uint32_t value);

  std::span<const Symbol> symbols_;
  Range escape_;
  Words places_;  ///< In bytes from the first symbol, which saves the finder a shift.
  Words literals_;
};

}  // namespace tpczip::detail::ctf
