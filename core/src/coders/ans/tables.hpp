#pragma once

#include "coders/ans/fields.hpp"
#include "execution/context.hpp"
#include "execution/vectors.hpp"

namespace tpczip::detail::ans {

/// From one table to the next, for counts and codes. The spare entries put the common symbols in different cache sets.
inline constexpr U32 kTableStride = kAlphabet + 8;
/// The code at this entry leaves a state as it is, for lanes that have ended.
inline constexpr U32 kIdleEntry = kAlphabet;
inline constexpr std::size_t kTableEntries = std::size_t{kTables} * kTableStride;
/// A byte for each table, the length of its description in 16-bit words, filled up to whole 32-bit words.
inline constexpr U32 kDirectoryBytes = divideUp(kTables, 4U) * 4;

inline constexpr U32 kMostDescriptionWords = 255;

/// The length and the start of each table's description.
struct TableScratch {
  UnmanagedView<U32> lengths;
  UnmanagedView<U32> starts;

  explicit TableScratch(ScratchLayout& layout)
      : lengths(layout.buffer<U32>(kTables)), starts(layout.buffer<U32>(kTables + 1)) {}
};

/// What the encoder needs of a symbol.
struct alignas(8) SymbolCode {
  static constexpr U32 kEscapes = U32{1} << 31;

  U32 reciprocal;  ///< 2^(31 + shift) / frequency, rounded up, which divides any state exactly.
  U32 range;       ///< frequency | firstSlot << 11 | shift << 21, and kEscapes.

  KOKKOS_FUNCTION static constexpr SymbolCode of(U32 firstSlot, U32 frequency) {
    U32 shift = 0;
    while (frequency > U32{1} << shift) ++shift;
    return {static_cast<U32>(divideUp(U64{1} << (31 + shift), U64{frequency})),
            frequency | firstSlot << 11 | shift << 21};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION bool escapes() const { return (range & kEscapes) != 0; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 frequency() const { return range & 0x7FF; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 firstSlot() const { return range >> 11 & 0x3FF; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 divide(U32 state) const {
    return static_cast<U32>((U64{state * 2} * reciprocal) >> 32) >> (range >> 21 & 15);
  }
};

/// What the decoder needs of a symbol.
struct SymbolSlots {
  static constexpr U32 kEscapes = kAlphabet;

  U32 word;

  KOKKOS_FORCEINLINE_FUNCTION static SymbolSlots of(U32 symbol, U32 firstSlot, U32 frequency) {
    return {symbol | firstSlot << 9 | frequency << 19};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 symbol() const { return word % kAlphabet; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 firstSlot() const { return word >> 9 & 0x3FF; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 frequency() const { return word >> 19; }
};

/// Two look-ups decode a symbol. With a word for each slot one would do, but the tables would outgrow the L2 cache.
struct DecoderTable {
  U8 symbolAt[kSlots];                  ///< 0 at the escape's slot.
  SymbolSlots slotsOf[kAlphabet + 16];  ///< The escape's follow the alphabet's. The rest fills the cache line.
};

/// Where a decoder looks, counted from the first table of a field.
struct TablePlace {
  U32 slotByte;
  U32 firstWord;  ///< Adding the byte at `slotByte` gives the word of the SymbolSlots.

  KOKKOS_FORCEINLINE_FUNCTION static TablePlace of(U32 context, U32 slot) {
    const U32 start = context * U32{sizeof(DecoderTable)};
    return {start + slot, (start + kSlots) / 4 + (slot == kEscapeSlot ? SymbolSlots::kEscapes : 0)};
  }
};

/// The TablePlace of each lane.
struct LookUps {
  const DecoderTable* tables;
  const U32* slotBytes;
  const U32* firstWords;

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION const SymbolSlots* at(std::size_t lane) const {
    const U32 symbol = reinterpret_cast<const U8*>(tables)[keptScalar(slotBytes[lane])];
    return reinterpret_cast<const SymbolSlots*>(tables) + keptScalar(firstWords[lane] + symbol);
  }
};

/// Chooses the contexts that repay a table of their own. Fills `bytes` with the directory, the descriptions and zeros,
/// and gives the descriptions' 16-bit words. `counts` has kTableEntries entries, those of the shared tables being 0,
/// and is changed. `descriptions` has room for the longest of each table.
Scalar describeTables(const Context& context, UnmanagedView<U32> counts, const TableScratch& scratch,
                      UnmanagedView<U16> descriptions, UnmanagedView<U8> bytes);

// Both sides build their tables from the same bytes. Any bytes give valid tables, if there is a whole directory.
void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<SymbolCode> codes);
void buildTables(const Context& context, UnmanagedView<const U8> bytes, const TableScratch& scratch,
                 UnmanagedView<DecoderTable> tables);

}  // namespace tpczip::detail::ans
