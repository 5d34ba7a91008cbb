#pragma once

#include "coders/method2/block_decoding.hpp"

// What decoding a whole frame shares with decoding an excerpt of it.
namespace tpczip::detail::ans::method2 {

struct DecodingScratch : CoderScratch {
  DecodingScratch(const ScratchLayout& base, const FrameHeader& frame) : CoderScratch{base, frame} {}

  UnmanagedView<U32> slots = buffer<U32>(kSlots);

  struct Late : ScratchLayout {
    static constexpr Pool kPool = Pool::late;
    U64 size;

    UnmanagedView<U8> aligned = buffer<U8>(size);
  };
};

inline bool hasValidParameters(const Prologue& prologue) {
  return prologue.chargeBits >= 1 && prologue.chargeBits <= 16 && prologue.rowOrder == 0 && prologue.differences <= 1 &&
         prologue.tableBytes % sizeof(U64) == 0;
}

/// Whether a frame of `size` bytes can hold the tables and the blocks that it claims.
inline bool hasRoom(const Prologue& prologue, const BlockCounts& counts, U64 size) {
  const U64 least = Sections(prologue.tableBytes, counts).blocks + sizeof(U16) * kLeastBlockWords * counts.total() +
                    kTailBytes + kChecksumBytes;
  return prologue.tableBytes >= kChoiceBytes + kContexts && least <= size;
}

/// Whether a block can lie between `start`, in units of 8 bytes, and its end.
KOKKOS_INLINE_FUNCTION bool fitsFrom(U64 start, const IndexEntry& entry) {
  return entry.words >= kLeastBlockWords && start + divideUp<U64>(entry.words, kWordsInUnit) == entry.end;
}

/// Builds the tables from the start of `bytes`, which are aligned.
CodedBlocks openBlocks(const Context& context, const Prologue& prologue, UnmanagedView<const U8> bytes,
                       UnmanagedView<const IndexEntry> index, const DecodingScratch& scratch);

}  // namespace tpczip::detail::ans::method2
