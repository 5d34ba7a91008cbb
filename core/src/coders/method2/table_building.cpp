#include "coders/method2/tables.hpp"
#include "execution/crews.hpp"
#include "execution/segments.hpp"

namespace tpczip::detail::ans::method2 {
namespace {

KOKKOS_INLINE_FUNCTION UnmanagedView<SymbolCode> tableOf(UnmanagedView<SymbolCode> codes, const FieldTables& field,
                                                         U32 context) {
  return slice(codes, (field.firstContext + context) * kContextStride, kAlphabet);
}

KOKKOS_INLINE_FUNCTION UnmanagedView<U32> tableOf(UnmanagedView<U32> slots, const FieldTables& field, U32 context) {
  return slice(slots, field.firstSlot + (context << field.slotBits), 1U << field.slotBits);
}

template <class Crew>
KOKKOS_INLINE_FUNCTION void fillTable(const Crew& crew, const SlotShares& shares, const FieldTables& field,
                                      SymbolCode* codes) {
  const U32 slotBits = field.slotBits;
  crew.each(kAlphabet, [&](U32 symbol) { codes[symbol] = SymbolCode::escapeOf(symbol, slotBits); });
  crew.wait();
  crew.each(shares.count, [&](U32 at) {
    codes[shares.symbols[at]] = SymbolCode::of(shares.firstSlot(at), shares.frequency(at), slotBits);
  });
}

template <class Crew>
KOKKOS_INLINE_FUNCTION void fillTable(const Crew& crew, const SlotShares& shares, const FieldTables& field,
                                      U32* slots) {
  for (U32 at = 0; at < shares.count; ++at) {
    const U32 code = SlotCode::of(shares.symbols[at], shares.frequency(at), 0);
    U32* const own = slots + shares.firstSlot(at);
    crew.each(shares.frequency(at), [&](std::size_t rank) { own[rank] = code + static_cast<U32>(rank); });
  }
  if (crew.isLeader()) slots[field.escapeSlot()] = SlotCode::of(kAlphabet, 1, 0);
}

/// A task is a context. One that has a description also serves those behind it that have none.
template <class Entry>
struct BuildTables {
  UnmanagedView<const U8> bytes;
  Segments descriptions;
  UnmanagedView<Entry> tables;

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 context, SlotShares& shares) const {
    const FieldTables field = FieldTables::holding(context);
    U32 own = context - field.firstContext;
    if (descriptions.length(context) == 0 && own != 0) return;
    const UnmanagedView<Entry> table = tableOf(tables, field, own);
    shares.read(crew, {bytes, kContexts + descriptions.starts(context), kContexts + descriptions.starts(context + 1)},
                field.escapeSlot());
    fillTable(crew, shares, field, table.data());
    crew.wait();
    // Copies, so that coding a symbol needs no look-up of which table its context uses.
    for (++own; own < field.contexts && descriptions.length(field.firstContext + own) == 0; ++own) {
      const UnmanagedView<Entry> copy = tableOf(tables, field, own);
      crew.each(lengthOf(table), [&](std::size_t at) { copy(at) = table(at); });
    }
  }
};

}  // namespace

template <class Entry>
void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<Entry> tables) {
  const UnmanagedView<U32> lengths = scratch.lengths;
  Kokkos::parallel_for(
      "tpczip::ans::directory", RangePolicy(context.exec(), 0, kContexts),
      KOKKOS_LAMBDA(U32 index) { lengths(index) = 2U * bytes(index); });
  scanLengths(context, lengths, scratch.starts);
  forEachCrew<SlotShares>(context, "tpczip::ans::buildTables", kContexts, 64,
                          BuildTables<Entry>{bytes, {scratch.starts, kContexts}, tables});
}

template void buildTables(const Context&, UnmanagedView<const U8>, const TableScratch&, UnmanagedView<SymbolCode>);
template void buildTables(const Context&, UnmanagedView<const U8>, const TableScratch&, UnmanagedView<U32>);

}  // namespace tpczip::detail::ans::method2
