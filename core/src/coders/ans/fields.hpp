#pragma once

#include "execution/integers.hpp"

// The encoding `ans`, as docs/specs/ans-format.md defines it. Stored files depend on every number in this folder.
namespace tpczip::detail::ans {

inline constexpr U32 kAlphabet = 256;
inline constexpr U32 kProbabilityBits = 10;
inline constexpr U32 kSlots = U32{1} << kProbabilityBits;
/// The last slot of every table stands for all the symbols that it lacks.
inline constexpr U32 kEscapeSlot = kSlots - 1;
/// A state is from this to below 2^31, and is renewed 16 bits at a time.
inline constexpr U32 kLeastState = U32{1} << 15;
/// This many symbols never take more than two such words.
inline constexpr U32 kSymbolsARefill = 3;
inline constexpr U32 kLanes = 32;
/// In an entry of any stream.
inline constexpr U32 kMostSymbols = 8;

// Each kind of symbol in coding order, with its number of contexts and the column that its bits count for.
#define TPCZIP_ANS_FIELDS(X)           \
  X(rowCount, 1, nSliceRowClusters)    \
  X(trackQPt, 1, qPtA)                 \
  X(trackRow, 1, rowA)                 \
  X(trackSector, 1, sliceA)            \
  X(trackTime, 1, timeA)               \
  X(trackPad, 1, padA)                 \
  X(trackLength, 1, nTrackClusters)    \
  X(attachedFlags, 9, flagsA)          \
  X(attachedStep, 17, rowDiffA)        \
  X(attachedSigmaPad, 48, sigmaPadA)   \
  X(attachedSigmaTime, 56, sigmaTimeA) \
  X(attachedQMax, 41, qMaxA)           \
  X(attachedQTot, 90, qTotA)           \
  X(attachedPad, 83, padResA)          \
  X(attachedTime, 83, timeResA)        \
  X(looseFlags, 4, flagsU)             \
  X(looseSigmaPad, 16, sigmaPadU)      \
  X(looseSigmaTime, 64, sigmaTimeU)    \
  X(looseQMax, 224, qMaxU)             \
  X(looseQTot, 90, qTotU)              \
  X(looseTime, 66, timeDiffU)          \
  X(loosePadFraction, 58, padDiffU)    \
  X(loosePadWhole, 74, padDiffU)

/// The `loose` fields are those of the unattached clusters.
enum Field : U8 {
#define TPCZIP_NAME(name, contexts, column) name,
  TPCZIP_ANS_FIELDS(TPCZIP_NAME)
#undef TPCZIP_NAME
};

inline constexpr U32 kFields = loosePadWhole + 1;

KOKKOS_INLINE_FUNCTION constexpr U32 contextCount(U32 field) {
#define TPCZIP_CONTEXTS(name, contexts, column) contexts,
  constexpr U32 kCounts[] = {TPCZIP_ANS_FIELDS(TPCZIP_CONTEXTS)};
#undef TPCZIP_CONTEXTS
  return kCounts[field];
}

/// How many of its stream's fields come before it.
KOKKOS_INLINE_FUNCTION constexpr U32 rankInStream(Field field) {
  if (field >= looseFlags) return field - looseFlags;
  if (field >= attachedFlags) return field - attachedFlags;
  return field >= trackQPt ? field - trackQPt : 0;
}

/// A field has a table for each context, and then one that the contexts without a table of their own share.
KOKKOS_INLINE_FUNCTION constexpr U32 firstTable(U32 field) {
  U32 table = 0;
  for (U32 earlier = 0; earlier < field; ++earlier) table += contextCount(earlier) + 1;
  return table;
}

inline constexpr U32 kTables = firstTable(kFields);

/// The tables of one field.
struct TableGroup {
  U32 field;
  U32 first;
  U32 shared;

  KOKKOS_FUNCTION static TableGroup ofField(U32 field) {
    const U32 first = firstTable(field);
    return {field, first, first + contextCount(field)};
  }

  KOKKOS_FUNCTION static TableGroup ofTable(U32 table) {
    TableGroup group{0, 0, contextCount(0)};
    while (group.shared < table)
      group = {group.field + 1, group.shared + 1, group.shared + 1 + contextCount(group.field + 1)};
    return group;
  }
};

/// How the unattached clusters are ordered, as far as that helps the coder.
enum class RowOrder : U8 { byTime, nearlyByTime, byPad, unordered };

/// The coder's choices for a frame. Any choice is lossless.
struct Parameters {
  U32 extraChargeBits;  ///< The significant bits of a charge beyond the four of its token.
  RowOrder rowOrder;
  bool differences;
};

}  // namespace tpczip::detail::ans
