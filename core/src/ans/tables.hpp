#pragma once

#include "ans/fields.hpp"
#include "support/launcher.hpp"

namespace tpczip::detail::ans {

/// From one table to the next, for counts and codes. The spare entries put the common symbols in different cache sets.
inline constexpr U32 kTableStride = kAlphabet + 8;
/// The code at this entry leaves a state as it is, for lanes that have ended.
inline constexpr U32 kIdleEntry = kAlphabet;
inline constexpr std::size_t kTableEntries = std::size_t{kTables} * kTableStride;
/// A byte for each table, the length of its description in 16-bit words, filled up to whole 32-bit words.
inline constexpr U32 kDirectoryBytes = divideUp(kTables, 4U) * 4;

/// The directory and the descriptions after it, on the device. The size is a multiple of 4.
struct TableBytes {
  const U8* data;
  U32 size;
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

/// What the decoder needs of a slot, so that one look-up decodes a symbol.
struct SlotCode {
  static constexpr U32 kEscapes = kAlphabet;

  U32 word;

  KOKKOS_FORCEINLINE_FUNCTION static SlotCode of(U32 symbol, U32 offset, U32 frequency) {
    return {symbol | offset << 9 | frequency << 19};
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 symbol() const { return word % kAlphabet; }
  /// From the symbol's first slot.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 offset() const { return word >> 9 & 0x3FF; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 frequency() const { return word >> 19; }
};

/// Chooses the contexts that repay a table of their own, and describes the tables. `counts` has kTableEntries entries,
/// those of the shared tables being 0, and is changed.
TableBytes describeTables(const Launcher& launcher, U32* counts);

// Both sides build their tables from the same bytes. Any bytes give valid tables, if there is a whole directory.

/// For each table and symbol.
const SymbolCode* buildEncoderTables(const Launcher& launcher, TableBytes bytes);
/// For each table and slot, the word of its SlotCode.
const U32* buildDecoderTables(const Launcher& launcher, TableBytes bytes);

}  // namespace tpczip::detail::ans
