#include "coders/method2/tables.hpp"
#include "execution/loops.hpp"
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

KOKKOS_INLINE_FUNCTION void fillTable(const Masses& masses, const FieldTables& field, SymbolCode* codes) {
  const U32 slotBits = field.slotBits;
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol) codes[symbol] = SymbolCode::escapeOf(symbol, slotBits);
  masses.shareSlots(field.escapeSlot(),
                    [&](U32 symbol, U32 first, U32 count) { codes[symbol] = SymbolCode::of(first, count, slotBits); });
}

KOKKOS_INLINE_FUNCTION void fillTable(const Masses& masses, const FieldTables& field, U32* slots) {
  const U32 escapeSlot = field.escapeSlot();
  masses.shareSlots(escapeSlot, [&](U32 symbol, std::size_t first, U32 count) {
    const U32 code = SlotCode::of(symbol, count, 0);
    for (U32 rank = 0; rank < count; ++rank) (slots + first)[rank] = code + rank;
  });
  slots[escapeSlot] = SlotCode::of(kAlphabet, 1, 0);
}

template <class Entry>
void buildAnyTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                    UnmanagedView<Entry> tables) {
  const UnmanagedView<U32> lengths = scratch.lengths;
  const UnmanagedView<U32> starts = scratch.starts;
  Kokkos::parallel_for(
      "tpczip::ans::directory", RangePolicy(context.exec(), 0, kContexts),
      KOKKOS_LAMBDA(U32 index) { lengths(index) = 2U * bytes(index); });
  scanLengths(context, lengths, starts);
  forEachPlainTask(
      context, "tpczip::ans::buildTables", kContexts, KOKKOS_LAMBDA(U32 /*worker*/, U32 index) {
        const FieldTables field = FieldTables::holding(index);
        U32 own = index - field.firstContext;
        if (lengths(index) == 0 && own != 0) return;
        const UnmanagedView<Entry> table = tableOf(tables, field, own);
        const U32 begin = kContexts + starts(index);
        fillTable(Masses({bytes, begin, begin + lengths(index)}), field, table.data());
        // Copies, so that coding a symbol needs no look-up of which table its context uses.
        for (++own; own < field.contexts && lengths(field.firstContext + own) == 0; ++own)
          memcpy(tableOf(tables, field, own).data(), table.data(), table.size() * sizeof(Entry));
      });
}

}  // namespace

void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<SymbolCode> codes) {
  buildAnyTables(context, bytes, scratch, codes);
}

void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<U32> slots) {
  buildAnyTables(context, bytes, scratch, slots);
}

}  // namespace tpczip::detail::ans::method2
