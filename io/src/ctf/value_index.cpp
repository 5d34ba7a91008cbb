#include "ctf/value_index.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tpczip::detail::ctf {
namespace {

std::size_t placesFor(std::span<const Symbol> symbols, std::size_t count) {
  constexpr std::size_t kPlacesOfSymbol = 4;
  constexpr std::size_t kCheapPlaces = std::size_t{1} << 17;
  const std::size_t forAllValues = (std::size_t{symbols.back().value - symbols.front().value} + 2) * 17 / 16;
  return std::bit_ceil(
      std::min(forAllValues, std::max(kPlacesOfSymbol * symbols.size(), std::min(count, kCheapPlaces))));
}

/// For a table without values. Each lies in the other's place, so neither is ever found.
constexpr std::array<Symbol, 2> kNeverFound{Symbol{{}, 1}, Symbol{{}, 0}};

}  // namespace

ValueIndex::ValueIndex(const SymbolTable& table, std::size_t count)
    : symbols_(table.data(), table.size() - 1),
      escape_{table.back().range.start, std::max(table.back().range.frequency, 1U)} {
  if (symbols_.empty()) {
    symbols_ = std::span(kNeverFound).first(0);
    places_ = {0, sizeof(Symbol)};
    return;
  }
  places_.resize(placesFor(symbols_, count));
  const auto placeOf = [&](const Symbol& symbol) { return hashOfValue(symbol.value) & (places_.size() - 1); };
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    const std::size_t place = placeOf(symbols_[index]);
    const Symbol& held = symbols_[places_[place] / sizeof(Symbol)];
    if (placeOf(held) != place || held.range.frequency < symbols_[index].range.frequency)
      places_[place] = index * sizeof(Symbol);
  }
}

Range ValueIndex::search(std::uint32_t value) {
  const auto found = std::ranges::lower_bound(symbols_, static_cast<std::int32_t>(value), {},
                                              [](const Symbol& each) { return static_cast<std::int32_t>(each.value); });
  if (found != symbols_.end() && found->value == value) return found->range;
  literals_.push_back(value);
  return escape_;
}

}  // namespace tpczip::detail::ctf
