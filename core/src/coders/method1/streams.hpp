#pragma once

#include "coders/method1/lane_reader.hpp"
#include "execution/segments.hpp"
#include "frame/field_views.hpp"

// The models of the four streams. Each decodes the entries of one lane, and keeps its contexts in range for any bytes.
namespace tpczip::detail::ans::method1 {

enum class RowOrder : U8 { byTime, nearlyByTime, byPad, unordered };

struct Parameters {
  U32 extraChargeBits;
  RowOrder rowOrder;
  bool differences;
};

inline constexpr U32 kTimeBits = 24;
inline constexpr U32 kPadBits = 16;
inline constexpr U32 kByteBits = 8;
inline constexpr U32 kFractions = 64;  ///< Of a pad or a time bin.
inline constexpr U32 kLastToken = kAlphabet - 1;
/// The top bit of a token marks a charge that has all its bits, or a time that is rounded to the end of its bin.
inline constexpr U32 kMarked = 128;
inline constexpr U32 kMeanUnit = 16;
inline constexpr U32 kMeanRate = 3;

/// Sorts values into kCount classes that are kWidth wide, from kFirst * kWidth on. The outer two take all the rest.
template <U32 kWidth, U32 kFirst, U32 kClasses>
struct Classes {
  static constexpr U32 kCount = kClasses;

  KOKKOS_FUNCTION static U32 of(U32 value) { return clamped(value / kWidth, kFirst, kFirst + kCount - 1) - kFirst; }
};

KOKKOS_INLINE_FUNCTION U32 missingBits(U32 token, U32 kept, U32 width) {
  return clamped(token >> (kept - 1), 1U, width - kept + 1) - 1;
}

KOKKOS_INLINE_FUNCTION U32 leadingBits(U32 token, U32 kept, U32 missing) {
  return (token - (missing << (kept - 1))) << missing;
}

KOKKOS_INLINE_FUNCTION U32 readNumber(LaneReader& lane, U32 token, U32 width) {
  constexpr U32 kKept = 3;
  const U32 missing = missingBits(token, kKept, width);
  return leadingBits(token, kKept, missing) | lane.bits(missing);
}

/// Moves `mean`, which counts in 1/kMeanUnit, toward `value` by 2^-rate of the distance.
KOKKOS_INLINE_FUNCTION U32 followed(U32 mean, U32 value, U32 rate) {
  return mean + static_cast<U32>(static_cast<I32>(value * kMeanUnit - mean) >> rate);
}

/// The number of splits, or 3 for a single pad or bin.
KOKKOS_INLINE_FUNCTION U32 flagClass(U32 flags) {
  return (flags & kFlagSingle) != 0 ? 3 : (flags & 1) + (flags >> 1 & 1);
}

KOKKOS_INLINE_FUNCTION U32 splitClass(U32 flags) { return lesser(flags & kFlagsSplit, 1U); }

/// Reads both charges into `cluster`, which has its widths. Gives the size of qMax.
KOKKOS_INLINE_FUNCTION U32 readCharges(LaneReader& lane, Table qMax, Table qTot, U32 context, U32 extra,
                                       Fields& cluster) {
  constexpr U32 kKept = 4;
  constexpr U32 kChargeBits = 16;
  constexpr U32 kTokensBelowPeak = 16;
  using PadWidths = Classes<4, 0, 10>;
  using TimeWidths = Classes<4, 2, 9>;
  const U32 first = lane.symbol(qMax, context);
  const U32 widths = PadWidths::of(cluster.sigmaPad) * TimeWidths::kCount + TimeWidths::of(cluster.sigmaTime);
  const U32 second = (lane.symbol(qTot, widths) + first % kMarked - kTokensBelowPeak) % kAlphabet;
  const auto charge = [&](U32 token) {
    const U32 missing = missingBits(token % kMarked, kKept, kChargeBits);
    const U32 raw = token >= kMarked ? missing : lesser(missing, extra);
    return lowBits(leadingBits(token % kMarked, kKept, missing) | lane.bits(raw) << (missing - raw), kChargeBits);
  };
  cluster.qMax = charge(first);
  cluster.qTot = charge(second);
  return first % kMarked;
}

struct RowStream {
  static constexpr U32 kLaneLength = 3 * kRows;

  UnmanagedView<U32> counts;

  KOKKOS_FUNCTION void decode(LaneReader& lane, U32 begin, U32 end) const {
    U32 mean = 0;
    for (U32 row = begin; row < end; ++row) {
      const U32 error = unfolded(readNumber(lane, lane.symbol(rowCount, 0), 32));
      counts(row) = mean + error;
      mean += static_cast<U32>(static_cast<I32>(error + 1) >> 1);
    }
  }
};

struct TrackStream {
  static constexpr U32 kLaneLength = 256;

  AttachedViews columns;

  KOKKOS_FUNCTION void decode(LaneReader& lane, U32 begin, U32 end) const {
    U32 sector = 0;
    U32 time = 0;
    for (U32 track = begin; track < end; ++track) {
      columns.qPt(track) = static_cast<U8>(lane.symbol(trackQPt, 0));
      columns.firstRow(track) = static_cast<U8>(lane.symbol(trackRow, 0));
      sector += lane.symbol(trackSector, 0);
      columns.firstSector(track) = static_cast<U8>(sector);
      time += readNumber(lane, lane.symbol(trackTime, 0), kTimeBits);
      columns.firstTime(track) = time & kTimeMask;
      const U32 padHigh = lane.symbol(trackPad, 0);
      columns.firstPad(track) = static_cast<U16>(padHigh << kByteBits | lane.bits(kByteBits));
      const U32 length = lane.symbol(trackLength, 0);
      columns.nClusters(track) = static_cast<U16>(length + lane.bits(length == kLastToken ? 2 * kByteBits : 0));
    }
  }
};

struct AttachedStream {
  static constexpr U32 kLaneLength = 1024;
  static constexpr U32 kGrown = 3;  ///< The age of a track's fifth cluster and of all later ones.
  static constexpr U32 kFirstError = 64 * kMeanUnit;
  // A step's token is as in method 2: rows outward or inward, and above them the sector.
  static constexpr U32 kRowSteps = 64;
  static constexpr U32 kOutward = 48;
  static constexpr U32 kSectorBefore = 2 * kRowSteps;
  static constexpr U32 kStepEscape = 3 * kRowSteps;

  // Of the running means.
  using PadWidths = Classes<2 * kMeanUnit, 4, 11>;
  using TimeWidths = Classes<2 * kMeanUnit, 6, 13>;
  using Peaks = Classes<2 * kMeanUnit, 4, 40>;
  using Gaps = Classes<8 * kMeanUnit, 0, 8>;
  using Errors = Classes<8 * kMeanUnit, 0, 24>;

  AttachedViews columns;
  Segments tracks;
  Parameters parameters;

  struct Step {
    U32 token = 0, gaps = 0, row = 0, sector = 0;
  };

  KOKKOS_FUNCTION void decode(LaneReader& lane, U32 begin, U32 end) const {
    Fields cluster{};
    Step step;
    U32 meanPad = 20 * kMeanUnit, meanTime = 20 * kMeanUnit, meanQ = 28 * kMeanUnit;
    U32 padError = kFirstError, timeError = kFirstError;
    for (U32 index = begin, track = tracks.holding(begin); index < end; ++index) {
      while (tracks.starts(track + 1) <= index) ++track;
      const U32 position = index - tracks.starts(track);
      const U32 age = lesser(position, position <= kGrown ? kGrown - 1 : kGrown);
      const auto later = [age](U32 context) { return age != 0 ? context : 0; };

      cluster.flags = lane.symbol(attachedFlags, later(1 + flagClass(cluster.flags) + (cluster.flags & kFlagEdge)));
      readStep(lane, step, age);
      const U32 kind = flagClass(cluster.flags);
      cluster.sigmaPad =
          lane.symbol(attachedSigmaPad, kind * (1 + PadWidths::kCount) + later(1 + PadWidths::of(meanPad)));
      cluster.sigmaTime =
          lane.symbol(attachedSigmaTime, kind * (1 + TimeWidths::kCount) + later(1 + TimeWidths::of(meanTime)));
      const U32 size = readCharges(lane, attachedQMax, attachedQTot, later(1 + Peaks::of(meanQ)),
                                   parameters.extraChargeBits, cluster);
      const U32 pad = readResidual(lane, attachedPad, kPadBits, cluster.sigmaPad, cluster.flags, age, padError);
      const U32 time = readResidual(lane, attachedTime, kTimeBits, cluster.sigmaTime, cluster.flags, age, timeError);
      meanPad = followed(meanPad, cluster.sigmaPad, age);
      meanTime = followed(meanTime, cluster.sigmaTime, age);
      meanQ = followed(meanQ, size, age);

      columns.fields.storeAttributes(index, Record::of(cluster, 0));
      if (age == 0) continue;
      const U32 residual = index - track - 1;
      columns.fields.time(residual) = time & kTimeMask;
      columns.fields.pad(residual) = static_cast<U16>(pad);
      columns.rowDiff(residual) = static_cast<U8>(step.row);
      columns.sectorDiff(residual) = static_cast<U8>(step.sector);
    }
  }

  KOKKOS_FUNCTION void readStep(LaneReader& lane, Step& step, U32 age) const {
    constexpr U32 kGap = 64;
    constexpr U32 kFirstGaps = 8 * kMeanUnit;
    const U32 context = 1 + Gaps::of(step.gaps) + (step.token % kRowSteps >= kOutward ? Gaps::kCount : 0);
    const U32 token = step.token = lane.symbol(attachedStep, age != 0 ? context : 0);
    step.gaps = age != 0 ? followed(step.gaps, token != 1 ? kGap : 0, kMeanRate) : kFirstGaps;
    if (parameters.differences || token >= kStepEscape) step.row = step.sector = 0;
    if (token >= kStepEscape) {
      step.row = lane.bits(kByteBits);
      step.sector = lane.bits(kByteBits);
      return;
    }
    // Without differences the steps are taken modulo a byte.
    const U32 rows = parameters.differences ? kRows : 1U << kByteBits;
    const U32 sectors = parameters.differences ? kSectors : 1U << kByteBits;
    step.row += token % kRowSteps + (token % kRowSteps < kOutward ? 0 : rows - kRowSteps);
    step.sector += token < kSectorBefore ? token / kRowSteps : sectors - 1;
  }

  KOKKOS_FUNCTION static U32 readResidual(LaneReader& lane, Table field, U32 bits, U32 width, U32 flags, U32 age,
                                          U32& error) {
    constexpr U32 kMostError = 511;
    constexpr U32 kWideContexts = kGrown - 1 + Errors::kCount;
    const U32 narrow = 1 + splitClass(flags) * kNarrowWidth + width;
    const U32 wide =
        2 * kNarrowWidth + splitClass(flags) * kWideContexts + (age < kGrown ? age : kGrown + Errors::of(error));
    const U32 token = lane.symbol(field, age == 0 ? 0 : width < kNarrowWidth ? narrow : wide);
    const U32 firstExact = 4 * bits;  // A number has four tokens for each length.
    const U32 value = token < firstExact ? readNumber(lane, token, bits) : token - firstExact;
    error = age < 2 ? kFirstError : followed(error, lesser(value, kMostError), kMeanRate);
    return unfolded(value);
  }
};

struct UnattachedStream {
  static constexpr U32 kLaneLength = 1024;
  static constexpr U32 kFlagSets = 16;
  static constexpr U32 kFewestPads = 66;
  static constexpr U32 kWholePadBits = 10;
  static constexpr U32 kBinInTokens = 24;  ///< What a step's token gains when it counts fractions and not bins.

  using CoarsePadWidths = Classes<8, 0, 4>;
  using PadWidths = Classes<4, 0, 8>;
  using FinePadWidths = Classes<1, 0, 29>;
  using TimeWidths = Classes<4, 2, 7>;
  using Paces = Classes<2 * kMeanUnit, 0, 32>;

  FieldViews columns;
  Segments rows;
  Parameters parameters;
  UnmanagedView<const I32> padCounts;

  KOKKOS_FUNCTION void decode(LaneReader& lane, U32 begin, U32 end) const {
    Fields cluster{};
    cluster.time = lane.bits(kTimeBits);
    cluster.pad = lane.bits(kPadBits);
    U32 stepSize = 28 * kMeanUnit;
    for (U32 index = begin, row = rows.holding(begin); index < end; ++index) {
      while (rows.starts(row + 1) <= index) ++row;
      const bool isFirst = index == rows.starts(row);
      const Position before = isFirst ? Position{0, 0} : Position{cluster.time, cluster.pad};

      const U32 flags = cluster.flags = lane.symbol(unattachedFlags, flagClass(cluster.flags));
      cluster.sigmaPad = lane.symbol(unattachedSigmaPad, flags % kFlagSets);
      cluster.sigmaTime = lane.symbol(
          unattachedSigmaTime, flags % kFlagSets * CoarsePadWidths::kCount + CoarsePadWidths::of(cluster.sigmaPad));
      const U32 shape = (flagClass(flags) * PadWidths::kCount + PadWidths::of(cluster.sigmaPad)) * TimeWidths::kCount +
                        TimeWidths::of(cluster.sigmaTime);
      readCharges(lane, unattachedQMax, unattachedQTot, shape, parameters.extraChargeBits, cluster);

      const U32 pace = isFirst ? 0 : 1 + Paces::of(stepSize);
      const U32 token = lane.symbol(unattachedTime, 2 * pace + (cluster.sigmaTime == 0 ? 1 : 0));
      cluster.time = timeAfter(before.time, token, readNumber(lane, token % kMarked, kTimeBits)) & kTimeMask;
      if (!isFirst) stepSize = followed(stepSize, token % kMarked + (token >= kMarked ? kBinInTokens : 0), kMeanRate);

      const U32 fraction =
          lane.symbol(unattachedPadFraction, FinePadWidths::of(cluster.sigmaPad) * 2 + splitClass(flags));
      U32 whole = lane.symbol(unattachedPadWhole,
                              static_cast<U32>(padCounts(row % kRows)) - kFewestPads + (flags / kFlagEdge & 1));
      whole += lane.bits(whole == kLastToken ? kWholePadBits : 0) +
               (parameters.rowOrder == RowOrder::byPad ? before.pad / kFractions : 0);
      cluster.pad = (whole * kFractions + fraction) & kPadMask;

      const Position origin = parameters.differences ? before : Position{0, 0};
      columns.store(index, Record::of(cluster, 0).at(cluster.time - origin.time, cluster.pad - origin.pad));
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 timeAfter(U32 time, U32 token, U32 step) const {
    constexpr U32 kMostDisorder = 7;
    const U32 from = time - (parameters.rowOrder == RowOrder::nearlyByTime ? kMostDisorder : 0);
    if (token >= kMarked) return (from + (step + 1) * kFractions - 1) & ~(kFractions - 1);
    return from + (parameters.rowOrder <= RowOrder::nearlyByTime ? step : unfolded(step));
  }
};

}  // namespace tpczip::detail::ans::method1
