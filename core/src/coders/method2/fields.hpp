#pragma once

#include <Kokkos_Array.hpp>
#include <array>

#include "coders/table_description.hpp"

// Method 2, as docs/specs/ans-format.md defines it. Stored files depend on every number here and in model/.
namespace tpczip::detail::ans::method2 {

inline constexpr int kByteBits = 8;
inline constexpr int kWordBits = 16;
inline constexpr U32 kLanes = 32;
inline constexpr U32 kLaneLength = 1024;
inline constexpr U32 kBlockEntries = kLanes * kLaneLength;

// Each kind of symbol in coding order: its contexts, the log2 of a table's slots, and the column that it counts for.
#define TPCZIP_FIELDS(X)                      \
  X(rowCount, 1, 10, nSliceRowClusters)       \
  X(trackRow, 1, 10, rowA)                    \
  X(trackQPt, 10, 10, qPtA)                   \
  X(trackSector, 1, 10, sliceA)               \
  X(trackTime, 1, 10, timeA)                  \
  X(trackPad, 10, 9, padA)                    \
  X(trackLength, 10, 10, nTrackClusters)      \
  X(attachedStep, 17, 10, rowDiffA)           \
  X(attachedFlags, 22, 9, flagsA)             \
  X(attachedSigmaPad, 90, 9, sigmaPadA)       \
  X(attachedSigmaTime, 55, 9, sigmaTimeA)     \
  X(attachedQMax, 49, 9, qMaxA)               \
  X(attachedQTot, 24, 9, qTotA)               \
  X(attachedPad, 43, 9, padResA)              \
  X(attachedTime, 43, 9, timeResA)            \
  X(unattachedTime, 41, 9, timeDiffU)         \
  X(unattachedPad, 30, 9, padDiffU)           \
  X(unattachedFlags, 35, 10, flagsU)          \
  X(unattachedSigmaPad, 32, 9, sigmaPadU)     \
  X(unattachedSigmaTime, 60, 9, sigmaTimeU)   \
  X(unattachedQMax, 72, 9, qMaxU)             \
  X(unattachedPadFraction, 89, 9, padDiffU)   \
  X(unattachedTimeFraction, 89, 9, timeDiffU) \
  X(unattachedQTot, 80, 9, qTotU)

enum Field : U8 {
#define TPCZIP_NAME(name, contexts, slotBits, column) name,
  TPCZIP_FIELDS(TPCZIP_NAME)
#undef TPCZIP_NAME
};
inline constexpr U32 kFields = unattachedQTot + 1;

/// Where a field's tables lie among those of all fields.
struct FieldTables {
  U32 contexts;
  U32 slotBits;
  U32 firstContext;
  U32 firstSlot;

  /// For kFields, the last two members give the totals.
  KOKKOS_FUNCTION static constexpr FieldTables of(U32 field) { return find(field, kNoIndex); }
  /// `context` is counted over all fields.
  KOKKOS_FUNCTION static constexpr FieldTables holding(U32 context) { return find(kFields, context); }

  KOKKOS_FUNCTION static constexpr FieldTables find(U32 field, U32 context) {
#define TPCZIP_SIZES(name, contexts, slotBits, column) {contexts, slotBits},
    constexpr U32 kSizes[][2] = {TPCZIP_FIELDS(TPCZIP_SIZES){0, 0}};
#undef TPCZIP_SIZES
    FieldTables tables{kSizes[0][0], kSizes[0][1], 0, 0};
    for (U32 next = 1; next <= field && tables.firstContext + tables.contexts <= context; ++next) {
      tables = {kSizes[next][0], kSizes[next][1], tables.firstContext + tables.contexts,
                tables.firstSlot + (tables.contexts << tables.slotBits)};
    }
    return tables;
  }

  /// The last slot of every table stands for all the symbols that it lacks.
  [[nodiscard]] KOKKOS_FUNCTION constexpr U32 escapeSlot() const { return (1U << slotBits) - 1; }
};

inline constexpr U32 kContexts = FieldTables::of(kFields).firstContext;
inline constexpr U32 kSlots = FieldTables::of(kFields).firstSlot;
template <Field kField>
inline constexpr int kContextsOf = FieldTables::of(kField).contexts;

// Each linear prediction: its features, and the levels that it chooses among, or 0 if it is used as a value.
#define TPCZIP_PREDICTIONS(X) \
  X(gapOdds, 2, 4)            \
  X(splitOdds, 3, 6)          \
  X(singleOdds, 1, 3)         \
  X(padWidth, 1, 8)           \
  X(timeWidth, 4, 10)         \
  X(peak, 3, 24)              \
  X(total, 7, 0)              \
  X(padError, 6, 12)          \
  X(timeBias, 1, 0)           \
  X(timeError, 6, 12)         \
  X(unattachedPace, 2, 10)    \
  X(unattachedRatio, 7, 20)

enum class Prediction : U8 {
#define TPCZIP_NAME(name, features, levels) name,
  TPCZIP_PREDICTIONS(TPCZIP_NAME)
#undef TPCZIP_NAME
};
inline constexpr U32 kPredictions = static_cast<U32>(Prediction::unattachedRatio) + 1;

/// A prediction has a constant, and then a weight for each feature.
struct PredictionWeights {
  U32 features;
  U32 levels;
  U32 first;

  KOKKOS_FUNCTION static constexpr PredictionWeights of(U32 prediction) {
#define TPCZIP_SIZES(name, features, levels) {features, levels},
    constexpr U32 kSizes[][2] = {TPCZIP_PREDICTIONS(TPCZIP_SIZES){0, 0}};
#undef TPCZIP_SIZES
    PredictionWeights weights{kSizes[prediction][0], kSizes[prediction][1], 0};
    for (U32 earlier = 0; earlier < prediction; ++earlier) weights.first += 1 + kSizes[earlier][0];
    return weights;
  }
};

inline constexpr U32 kWeights = PredictionWeights::of(kPredictions).first;
using Weights = std::array<I16, kWeights>;
/// A prediction counts in 32nds of a level.
inline constexpr int kLevelBits = 5;
template <Prediction kWhich>
inline constexpr int kLevels = PredictionWeights::of(static_cast<U32>(kWhich)).levels;
/// A prediction without levels gives its target less these low bits.
inline constexpr int kValueShift = 2;

/// A value of each charge that has a token of its own, such as the cap of a truncation or a pulser's signal.
struct UsualCharges {
  U16 qMax;
  U16 qTot;
};

/// What follows the prologue.
struct Choices {
  UsualCharges usual;
  Weights weights;
};

/// All of the encoder's choices for a frame, as the models take them. Any choice is lossless.
struct Parameters {
  U32 chargeBits;  ///< The significant bits that most charges have, from 1 to 16.
  bool differences;
  UsualCharges usual;
  Kokkos::Array<U32, kWeights> weightPairs;  ///< Each weight twice, as a Pack loads it.

  static Parameters of(U32 chargeBits, bool differences, const Choices& choices) {
    Parameters parameters{chargeBits, differences, choices.usual, {}};
    for (U32 at = 0; at < kWeights; ++at) parameters.weightPairs[at] = static_cast<U16>(choices.weights[at]) * 0x10001U;
    return parameters;
  }
};

}  // namespace tpczip::detail::ans::method2
