#include "coders/ans/tables.hpp"
#include "coders/ans/tokens.hpp"
#include "execution/loops.hpp"
#include "execution/segments.hpp"

namespace tpczip::detail::ans {
namespace {

/// Gives zeros past its end.
class DescriptionReader {
 public:
  KOKKOS_FUNCTION DescriptionReader(UnmanagedView<const U8> bytes, U32 begin, U32 end)
      : bytes_(bytes), next_(begin), end_(end) {}

  KOKKOS_FUNCTION U32 take(U32 bits) {
    fill();
    const U32 value = lowBits(pending_, bits);
    pending_ >>= bits;
    pendingBits_ -= bits;
    return value;
  }

  KOKKOS_FUNCTION U32 takeExpGolomb(U32 order) {
    constexpr U32 kMostZeros = 10;
    fill();
    const auto zeros = static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(pending_ | 1U << kMostZeros));
    take(zeros + 1);
    return (1U << (zeros + order)) + take(zeros + order) - (1U << order);
  }

 private:
  KOKKOS_FUNCTION void fill() {
    for (; pendingBits_ < 16; pendingBits_ += 8) pending_ |= (next_ < end_ ? U32{bytes_(next_++)} : 0) << pendingBits_;
  }

  UnmanagedView<const U8> bytes_;
  U32 next_;
  U32 end_;
  U32 pending_ = 0;
  U32 pendingBits_ = 0;
};

/// The symbols that a table has, with their squared weights.
struct Masses {
  U8 symbols[kAlphabet];
  U16 masses[kAlphabet];
  U32 count = 0;
  U32 total = 0;

  KOKKOS_FUNCTION explicit Masses(DescriptionReader reader) {
    U32 next = 0;
    U32 weight = 0;
    for (const U32 stated = reader.take(8) + 1; count < stated && next < kAlphabet; ++count) {
      const U32 symbol = lesser(next + reader.takeExpGolomb(0), kAlphabet - 1);
      weight = clamped(weight + unzigzag(reader.takeExpGolomb(1)), 1U, 255U);
      symbols[count] = static_cast<U8>(symbol);
      masses[count] = static_cast<U16>(weight * weight);
      total += weight * weight;
      next = symbol + 1;
    }
  }

  /// Calls visit(symbol, firstSlot, frequency). Each gets one slot, and the rest go by how far its share is above that.
  template <class Visit>
  KOKKOS_FUNCTION void shareSlots(const Visit& visit) const {
    const auto excess = [&](U32 at) { return greater(masses[at] * kEscapeSlot, total) - total; };
    U64 allExcess = 0;
    for (U32 at = 0; at < count; ++at) allExcess += excess(at);
    U64 excessSoFar = 0;
    for (U32 at = 0, begin = 0; at < count; ++at) {
      excessSoFar += excess(at);
      const U32 end = at + 1 + static_cast<U32>(excessSoFar * (kEscapeSlot - count) / allExcess);
      visit(symbols[at], begin, end - begin);
      begin = end;
    }
  }
};

KOKKOS_INLINE_FUNCTION void fillTable(const Masses& masses, SymbolCode* codes) {
  constexpr SymbolCode kEscape = SymbolCode::of(kEscapeSlot, 1);
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol)
    codes[symbol] = {kEscape.reciprocal, kEscape.range | SymbolCode::kEscapes};
  codes[kIdleEntry] = SymbolCode::of(0, kSlots);
  masses.shareSlots(
      [&](U32 symbol, U32 firstSlot, U32 frequency) { codes[symbol] = SymbolCode::of(firstSlot, frequency); });
}

KOKKOS_INLINE_FUNCTION void fillTable(const Masses& masses, DecoderTable* table) {
  masses.shareSlots([&](U32 symbol, U32 firstSlot, U32 frequency) {
    memset(table->symbolAt + firstSlot, static_cast<int>(symbol), frequency);
    table->slotsOf[symbol] = SymbolSlots::of(symbol, firstSlot, frequency);
  });
  table->symbolAt[kEscapeSlot] = 0;
  table->slotsOf[SymbolSlots::kEscapes] = SymbolSlots::of(SymbolSlots::kEscapes, kEscapeSlot, 1);
}

template <class Entry>
void buildAnyTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                    UnmanagedView<Entry> tables) {
  const std::size_t tableSize = tables.size() / kTables;
  const UnmanagedView<U32> lengths = scratch.lengths;
  forEach(
      context, "tpczip::ans::directory", kTables,
      KOKKOS_LAMBDA(std::size_t table) { lengths(table) = 2U * bytes(table); });
  const UnmanagedView<U32> starts = scratch.starts;
  scanLengths(context, lengths, starts);

  forEach(
      context, "tpczip::ans::buildTables", kTables, KOKKOS_LAMBDA(std::size_t table) {
        if (lengths(table) == 0 && table != TableGroup::ofTable(table).shared) return;
        const U32 begin = kDirectoryBytes + starts(table);
        fillTable(Masses({bytes, begin, lesser(begin + lengths(table), lengthOf(bytes))}), &tables(table * tableSize));
      });
  // Copies, so that coding a symbol needs no look-up of which table its context uses.
  forEach(
      context, "tpczip::ans::copyShared", kTables, KOKKOS_LAMBDA(std::size_t table) {
        const U32 shared = TableGroup::ofTable(table).shared;
        if (lengths(table) != 0 || table == shared) return;
        memcpy(&tables(table * tableSize), &tables(shared * tableSize), tableSize * sizeof(Entry));
      });
}

}  // namespace

void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<SymbolCode> codes) {
  buildAnyTables(context, bytes, scratch, codes);
}

void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<DecoderTable> tables) {
  buildAnyTables(context, bytes, scratch, tables);
}

}  // namespace tpczip::detail::ans
