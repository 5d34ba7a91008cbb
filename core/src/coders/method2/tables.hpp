#pragma once

#include "coders/method2/fields.hpp"
#include "execution/context.hpp"

namespace tpczip::detail::ans::method2 {

/// From one context's counts or codes to the next. The spare entries put the common symbols in different cache sets.
inline constexpr U32 kContextStride = kAlphabet + 24;
inline constexpr U32 kTableEntries = kContexts * kContextStride;
inline constexpr U32 kMostDescriptionWords = 255;

/// What the encoder needs of a symbol.
struct alignas(8) SymbolCode {
  static constexpr int kEscapeBit = 16;

  /// (2^32 - 1) / frequency. The upper half of its product with a state is the quotient, or one less. That still holds
  /// for an escape, whose low byte is its symbol.
  U32 reciprocal;
  U32 range;  ///< The frequency in the low half, and the first slot in the top bits.

  KOKKOS_FUNCTION static SymbolCode of(U32 firstSlot, U32 frequency, U32 slotBits) {
    return {~U32{0} / frequency, frequency | firstSlot << (32 - slotBits)};
  }
  KOKKOS_FUNCTION static SymbolCode escapeOf(U32 symbol, U32 slotBits) {
    return {~U32{0xFF} | symbol, 1 | U32{1} << kEscapeBit | ~U32{0} << (32 - slotBits)};
  }
};

/// All that the decoder needs of a slot, in two halves: the symbol's frequency and the slot's rank among the symbol's
/// in the low 11 bits of each, and the symbol in the rest. The escape is symbol kAlphabet.
struct SlotCode {
  static constexpr int kValueBits = 11;
  static constexpr int kSymbolBits = 16 - kValueBits;

  KOKKOS_FUNCTION static U32 of(U32 symbol, U32 frequency, U32 rank) {
    return (rank | lowBits(symbol, kSymbolBits) << kValueBits) | (frequency | symbol >> kSymbolBits << kValueBits)
                                                                     << 16;
  }
};

/// The length in bytes and the start of each context's description.
struct TableScratch {
  UnmanagedView<U32> lengths;
  UnmanagedView<U32> starts;

  explicit TableScratch(ScratchLayout& layout)
      : lengths(layout.buffer<U32>(kContexts)), starts(layout.buffer<U32>(kContexts + 1)) {}
};

/// Of the counts of a context, or of several.
struct CountSummary {
  U32 total;
  U32 present;  ///< The symbols that occur.
  U32 end;      ///< After the last of them.
};

/// What only the encoder needs.
struct LearningScratch {
  UnmanagedView<CountSummary> summaries;
  UnmanagedView<U16> descriptions;

  explicit LearningScratch(ScratchLayout& layout)
      : summaries(layout.buffer<CountSummary>(kContexts)),
        descriptions(layout.buffer<U16>(kContexts * kMostDescriptionWords)) {}
};

/// Lets neighbouring contexts share a table where one of their own would not pay. Fills `bytes` with the directory and
/// the descriptions, and gives the descriptions' size. It adds up the `histograms`, of kTableEntries entries each, and
/// changes the first.
Scalar describeTables(const Context& context, UnmanagedView<U32> histograms, const TableScratch& scratch,
                      const LearningScratch& learning, UnmanagedView<U8> bytes);

/// Both sides build their tables from the same bytes: the encoder its SymbolCodes, and the decoder its slots. Any bytes
/// give valid tables, if there is a whole directory.
template <class Entry>
void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<Entry> tables);

}  // namespace tpczip::detail::ans::method2
