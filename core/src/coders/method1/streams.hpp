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

KOKKOS_INLINE_FUNCTION U32 missingBits(U32 token, U32 kept, U32 width) {
  return clamped(token >> (kept - 1), 1U, width - kept + 1) - 1;
}

KOKKOS_INLINE_FUNCTION U32 readNumber(LaneReader& lane, U32 token, U32 width) {
  const U32 missing = missingBits(token, 3, width);
  return (token - 4 * missing) << missing | lane.bits(missing);
}

/// Moves `mean`, which is in sixteenths, toward `value` by 2^-rate of the distance.
KOKKOS_INLINE_FUNCTION U32 followed(U32 mean, U32 value, U32 rate) {
  return mean + static_cast<U32>(static_cast<I32>(value * 16 - mean) >> rate);
}

KOKKOS_INLINE_FUNCTION U32 flagClass(U32 flags) {
  return (flags & kFlagSingle) != 0 ? 3 : (flags & 1) + (flags >> 1 & 1);
}

KOKKOS_INLINE_FUNCTION U32 splitClass(U32 flags) { return lesser(flags & kFlagsSplit, 1U); }

/// Reads both charges into `cluster`, which has its widths. Gives the size of qMax.
KOKKOS_INLINE_FUNCTION U32 readCharges(LaneReader& lane, Table qMax, Table qTot, U32 context, U32 extra,
                                       Fields& cluster) {
  const U32 first = lane.symbol(qMax, context);
  const U32 widths = lesser(cluster.sigmaPad / 4, 9U) * 9 + clamped(cluster.sigmaTime / 4, 2U, 10U) - 2;
  const U32 second = (lane.symbol(qTot, widths) + first % 128 - 16) % 256;
  const auto charge = [&](U32 token) {
    const U32 missing = missingBits(token % 128, 4, 16);
    const U32 raw = token >= 128 ? missing : lesser(missing, extra);
    return ((token % 128 - 8 * missing) << missing | lane.bits(raw) << (missing - raw)) & 0xFFFF;
  };
  cluster.qMax = charge(first);
  cluster.qTot = charge(second);
  return first % 128;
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
      time += readNumber(lane, lane.symbol(trackTime, 0), 24);
      columns.firstTime(track) = time & kTimeMask;
      const U32 padHigh = lane.symbol(trackPad, 0);
      columns.firstPad(track) = static_cast<U16>(padHigh << 8 | lane.bits(8));
      const U32 length = lane.symbol(trackLength, 0);
      columns.nClusters(track) = static_cast<U16>(length + lane.bits(length == 255 ? 16 : 0));
    }
  }
};

struct AttachedStream {
  static constexpr U32 kLaneLength = 1024;

  AttachedViews columns;
  Segments tracks;
  Parameters parameters;

  struct Step {
    U32 token = 0, gaps = 0, row = 0, sector = 0;
  };

  KOKKOS_FUNCTION void decode(LaneReader& lane, U32 begin, U32 end) const {
    Fields cluster{};
    Step step;
    U32 meanPad = 320, meanTime = 320, meanQ = 448, padError = 1024, timeError = 1024;
    for (U32 index = begin, track = tracks.holding(begin); index < end; ++index) {
      while (tracks.starts(track + 1) <= index) ++track;
      const U32 position = index - tracks.starts(track);
      const U32 age = lesser(position, position < 4 ? 2U : 3U);
      const auto later = [age](U32 context) { return age != 0 ? context : 0; };

      cluster.flags = lane.symbol(attachedFlags, later(1 + flagClass(cluster.flags) + (cluster.flags & kFlagEdge)));
      readStep(lane, step, age);
      const U32 kind = flagClass(cluster.flags);
      cluster.sigmaPad = lane.symbol(attachedSigmaPad, kind * 12 + later(clamped(meanPad / 32, 4U, 14U) - 3));
      cluster.sigmaTime = lane.symbol(attachedSigmaTime, kind * 14 + later(clamped(meanTime / 32, 6U, 18U) - 5));
      const U32 size = readCharges(lane, attachedQMax, attachedQTot, later(clamped(meanQ / 32, 4U, 43U) - 3),
                                   parameters.extraChargeBits, cluster);
      const U32 pad = readResidual(lane, attachedPad, 16, cluster.sigmaPad, cluster.flags, age, padError);
      const U32 time = readResidual(lane, attachedTime, 24, cluster.sigmaTime, cluster.flags, age, timeError);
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
    const U32 context = 1 + lesser(step.gaps / 128, 7U) + (step.token % 64 >= 48 ? 8 : 0);
    const U32 token = step.token = lane.symbol(attachedStep, age != 0 ? context : 0);
    step.gaps = age != 0 ? followed(step.gaps, token != 1 ? 64 : 0, 3) : 128;
    if (parameters.differences || token >= 192) step.row = step.sector = 0;
    if (token >= 192) {
      step.row = lane.bits(8);
      step.sector = lane.bits(8);
      return;
    }
    step.row += token % 64 + (token % 64 < 48 ? 0 : parameters.differences ? 88 : 192);
    step.sector += token < 128 ? token / 64 : parameters.differences ? 35 : 255;
  }

  KOKKOS_FUNCTION static U32 readResidual(LaneReader& lane, Table field, U32 bits, U32 width, U32 flags, U32 age,
                                          U32& error) {
    const U32 narrow = 1 + splitClass(flags) * 15 + width;
    const U32 wide = 30 + splitClass(flags) * 26 + (age < 3 ? age : 3 + lesser(error / 128, 23U));
    const U32 token = lane.symbol(field, age == 0 ? 0 : width < kNarrowWidth ? narrow : wide);
    const U32 value = token < 4 * bits ? readNumber(lane, token, bits) : token - 4 * bits;
    error = age < 2 ? 1024 : followed(error, lesser(value, 511U), 3);
    return unfolded(value);
  }
};

struct UnattachedStream {
  static constexpr U32 kLaneLength = 1024;

  FieldViews columns;
  Segments rows;
  Parameters parameters;
  UnmanagedView<const I32> padCounts;

  KOKKOS_FUNCTION void decode(LaneReader& lane, U32 begin, U32 end) const {
    Fields cluster{};
    cluster.time = lane.bits(24);
    cluster.pad = lane.bits(16);
    U32 stepSize = 448;
    for (U32 index = begin, row = rows.holding(begin); index < end; ++index) {
      while (rows.starts(row + 1) <= index) ++row;
      const bool isFirst = index == rows.starts(row);
      const Position before = isFirst ? Position{0, 0} : Position{cluster.time, cluster.pad};

      const U32 flags = cluster.flags = lane.symbol(looseFlags, flagClass(cluster.flags));
      cluster.sigmaPad = lane.symbol(looseSigmaPad, flags % 16);
      cluster.sigmaTime = lane.symbol(looseSigmaTime, flags % 16 * 4 + lesser(cluster.sigmaPad / 8, 3U));
      const U32 shape =
          flagClass(flags) * 56 + lesser(cluster.sigmaPad / 4, 7U) * 7 + clamped(cluster.sigmaTime / 4, 2U, 8U) - 2;
      readCharges(lane, looseQMax, looseQTot, shape, parameters.extraChargeBits, cluster);

      const U32 pace = isFirst ? 0 : 1 + lesser(stepSize / 32, 31U);
      const U32 token = lane.symbol(looseTime, 2 * pace + (cluster.sigmaTime == 0 ? 1 : 0));
      cluster.time = timeAfter(before.time, token, readNumber(lane, token % 128, 24)) & kTimeMask;
      if (!isFirst) stepSize = followed(stepSize, token % 128 + (token >= 128 ? 24 : 0), 3);

      const U32 fraction = lane.symbol(loosePadFraction, lesser(cluster.sigmaPad, 28U) * 2 + splitClass(flags));
      U32 whole = lane.symbol(loosePadWhole, static_cast<U32>(padCounts(row % kRows)) - 66 + (flags >> 2 & 1));
      whole += lane.bits(whole == 255 ? 10 : 0) + (parameters.rowOrder == RowOrder::byPad ? before.pad / 64 : 0);
      cluster.pad = (whole * 64 + fraction) & kPadMask;

      const Position origin = parameters.differences ? before : Position{0, 0};
      columns.store(index, Record::of(cluster, 0).at(cluster.time - origin.time, cluster.pad - origin.pad));
    }
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 timeAfter(U32 time, U32 token, U32 step) const {
    const U32 from = time - (parameters.rowOrder == RowOrder::nearlyByTime ? 7 : 0);
    if (token >= 128) return (from + step * 64 + 63) & ~U32{63};
    return from + (parameters.rowOrder <= RowOrder::nearlyByTime ? step : unfolded(step));
  }
};

}  // namespace tpczip::detail::ans::method1
