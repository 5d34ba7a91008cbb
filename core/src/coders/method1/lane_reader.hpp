#pragma once

#include "coders/table_description.hpp"

// Method 1 is only read. Stored files depend on every number in this folder; docs/specs/ans-method-1.md has them all.
namespace tpczip::detail::ans::method1 {

// Each kind of symbol in coding order, with its number of contexts and the column that its bits count for.
#define TPCZIP_METHOD_1_FIELDS(X)        \
  X(rowCount, 1, nSliceRowClusters)      \
  X(trackQPt, 1, qPtA)                   \
  X(trackRow, 1, rowA)                   \
  X(trackSector, 1, sliceA)              \
  X(trackTime, 1, timeA)                 \
  X(trackPad, 1, padA)                   \
  X(trackLength, 1, nTrackClusters)      \
  X(attachedFlags, 9, flagsA)            \
  X(attachedStep, 17, rowDiffA)          \
  X(attachedSigmaPad, 48, sigmaPadA)     \
  X(attachedSigmaTime, 56, sigmaTimeA)   \
  X(attachedQMax, 41, qMaxA)             \
  X(attachedQTot, 90, qTotA)             \
  X(attachedPad, 83, padResA)            \
  X(attachedTime, 83, timeResA)          \
  X(unattachedFlags, 4, flagsU)          \
  X(unattachedSigmaPad, 16, sigmaPadU)   \
  X(unattachedSigmaTime, 64, sigmaTimeU) \
  X(unattachedQMax, 224, qMaxU)          \
  X(unattachedQTot, 90, qTotU)           \
  X(unattachedTime, 66, timeDiffU)       \
  X(unattachedPadFraction, 58, padDiffU) \
  X(unattachedPadWhole, 74, padDiffU)

/// A field's first table, counted over all fields, and the last, which its contexts without one of their own share.
enum Table : U32 {
#define TPCZIP_TABLES(name, contexts, column) name, name##Shared = name + contexts,
  TPCZIP_METHOD_1_FIELDS(TPCZIP_TABLES)
#undef TPCZIP_TABLES
      kTables
};

KOKKOS_INLINE_FUNCTION U32 sharedTableFor(U32 table) {
#define TPCZIP_SHARED(name, contexts, column) \
  if (table <= name##Shared) return name##Shared;
  TPCZIP_METHOD_1_FIELDS(TPCZIP_SHARED)
#undef TPCZIP_SHARED
  return 0;
}

inline constexpr U32 kSlots = 1024;
inline constexpr U32 kEscapeSlot = kSlots - 1;

struct DecoderTable {
  U8 symbolAt[kSlots];
  U16 firstSlot[kAlphabet];
  U16 frequency[kAlphabet];
};

/// Reads a lane's raw bits forward from its start, and its rANS words backward from its end. Beyond it there are zeros.
class LaneReader {
 public:
  KOKKOS_FUNCTION LaneReader(UnmanagedView<const DecoderTable> tables, UnmanagedView<const U8> lane)
      : tables_(tables), bytes_(lane), wordsLeft_(lengthOf(lane) / 2) {
    state_ = previousWord() << 16;
    state_ |= previousWord();
  }

  KOKKOS_FUNCTION U32 symbol(Table field, U32 context) {
    const DecoderTable& table = tables_(field + context);
    const U32 slot = state_ % kSlots;
    if (slot == kEscapeSlot) {
      renew(state_ / kSlots);
      const U32 plain = state_ % kAlphabet;
      renew(state_ / kAlphabet);
      return plain;
    }
    const U32 found = table.symbolAt[slot];
    renew(table.frequency[found] * (state_ / kSlots) + slot - table.firstSlot[found]);
    return found;
  }

  KOKKOS_FUNCTION U32 bits(U32 count) {
    for (; pendingBits_ < count; pendingBits_ += 16) pending_ |= U64{word(rawWords_++)} << pendingBits_;
    const U32 value = lowBits(static_cast<U32>(pending_), count);
    pending_ >>= count;
    pendingBits_ -= count;
    return value;
  }

 private:
  [[nodiscard]] KOKKOS_FUNCTION U32 word(U32 index) const {
    return index < lengthOf(bytes_) / 2 ? bytes_(2 * index) | bytes_(2 * index + 1) << 8 : 0;
  }

  KOKKOS_FUNCTION U32 previousWord() { return word(--wordsLeft_); }

  KOKKOS_FUNCTION void renew(U32 state) { state_ = state < U32{1} << 15 ? state << 16 | previousWord() : state; }

  UnmanagedView<const DecoderTable> tables_;
  UnmanagedView<const U8> bytes_;
  U32 wordsLeft_;
  U32 state_;
  U32 rawWords_ = 0;
  U32 pendingBits_ = 0;
  U64 pending_ = 0;
};

}  // namespace tpczip::detail::ans::method1
