#pragma once

#include "coders/ans/charges.hpp"
#include "execution/segments.hpp"
#include "frame/field_views.hpp"

namespace tpczip::detail::ans {

/// The unattached clusters. Their pad steps are noise, so the model adds them up and codes the pad itself: its whole
/// part given the row's length, and its fraction given the width. An entry's tag is what `known` gives.
struct UnattachedStream {
  static constexpr U32 kFirstField = looseFlags;
  static constexpr U32 kSymbols = 8;
  static constexpr U32 kLaneLength = 1024;
  static constexpr bool kSegmented = true;

  FieldViews columns;
  Segments segments;
  Parameters parameters;
  UnmanagedView<const I32> padCounts;
  UnmanagedView<const Position> laneStarts;  ///< For the encoder: the position of the cluster before each lane's first.

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return static_cast<U32>(segments.total); }

  /// Bit 0 is set but for a row's first cluster. The other bits number the row's length, from 0 to 36.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION U32 known(const EntryPlace& at) const {
    const auto padPairs = static_cast<U32>(padCounts(static_cast<I32>(at.segment % kRows))) / 2;
    return (padPairs - 33) << 1 | (at.isFirst ? 0 : 1);
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(const EntryPlace& at) const {
    return columns.load(at.index, known(at));
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(const EntryPlace& at, const Record& record) const {
    columns.store(at.index, record);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(std::size_t index, U32 /*row*/, U32 half) const {
    columns.prefetchHalf(index, index, half);
  }

  template <U32 kWidth>
  struct State {
    Lanes<kWidth> flags, time, pad;
    Lanes<kWidth> stepSize;  // A running mean.
  };

  template <class Coder>
  KOKKOS_FUNCTION void start(State<Coder::kWidth>& state, Coder& coder, U32 firstLane) const {
    state.time = coder.template bits<looseTime>([](auto) { return 24U; },
                                                [&](auto l) { return laneStarts(firstLane + l).time; });
    state.pad = coder.template bits<loosePadWhole>([](auto) { return 16U; },
                                                   [&](auto l) { return laneStarts(firstLane + l).pad; });
    eachLane<Coder::kWidth>([&](auto l) {
      state.flags[l] = 0;
      state.stepSize[l] = 28 * 16;
    });
  }

  template <class Coder>
  KOKKOS_FORCEINLINE_FUNCTION void code(State<Coder::kWidth>& state, Coder& coder, const Entries& entries) const {
    constexpr U32 kWidth = Coder::kWidth;
    const U32 stepMask = parameters.differences ? ~U32{0} : 0;
    eachLane<kWidth>([&](auto l) {
      const U32 sameRow = 0 - (entries.tag(l) & 1);
      state.time[l] &= sameRow;
      state.pad[l] &= sameRow;
    });

    const auto flags = coder.template symbol<looseFlags>([&](auto l) { return flagClass(state.flags[l]); },
                                                         [&](auto l) { return entries[l].flags(); });
    const auto sigmaPad = coder.template symbol<looseSigmaPad>([&](auto l) { return flags[l] % 16; },
                                                               [&](auto l) { return entries[l].sigmaPad(); });
    const auto sigmaTime =
        coder.template symbol<looseSigmaTime>([&](auto l) { return flags[l] % 16 * 4 + lesser(sigmaPad[l] / 8, 3U); },
                                              [&](auto l) { return entries[l].sigmaTime(); });
    const auto charges = codeCharges<looseQMax, looseQTot>(
        coder, {parameters.extraChargeBits}, entries, sigmaPad, sigmaTime, [&](auto l) {
          return flagClass(flags[l]) * 56 + lesser(sigmaPad[l] / 4, 7U) * 7 + clamped(sigmaTime[l] / 4, 2U, 8U) - 2;
        });
    const auto time = codeTime(state, coder, entries, sigmaTime,
                               [&](auto l) { return (entries[l].time() + (state.time[l] & stepMask)) & kTimeMask; });
    const auto pad = codePad(state, coder, entries, flags, sigmaPad,
                             [&](auto l) { return (entries[l].pad() + (state.pad[l] & stepMask)) & kPadMask; });

    eachLane<kWidth>([&](auto l) {
      if (Coder::kDecodes) {
        const Record record =
            Record::of({0, 0, sigmaTime[l], sigmaPad[l], charges.qMax[l], charges.qTot[l], flags[l]}, entries.tag(l));
        entries.set(l, record.at(time[l] - (state.time[l] & stepMask), pad[l] - (state.pad[l] & stepMask)));
      }
      state.flags[l] = flags[l];
      state.time[l] = time[l];
      state.pad[l] = pad[l];
    });
  }

  /// A cluster of a single time bin lies on its centre: then the step is in whole bins, with a token from kWholeBins
  /// on.
  template <class Coder, class TimeOf, U32 kWidth = Coder::kWidth>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> codeTime(State<kWidth>& state, Coder& coder, const Entries& entries,
                                                     const Lanes<kWidth>& sigmaTime, const TimeOf& timeOf) const {
    using Size = Magnitude<3, 24>;
    constexpr U32 kWholeBins = 128;
    const bool forward = parameters.rowOrder == RowOrder::byTime || parameters.rowOrder == RowOrder::nearlyByTime;
    const U32 foldMask = forward ? 0 : ~U32{0};
    const U32 lead = parameters.rowOrder == RowOrder::nearlyByTime ? 7 : 0;
    const auto folded = [&](U32 step, U32 asSigned) { return (step & ~foldMask) | (asSigned & foldMask); };

    Lanes<kWidth> steps;
    const auto tokens = coder.template symbol<looseTime>(
        [&](auto l) {
          const U32 size = 1 + lesser(state.stepSize[l] / 32, 31U);
          return ((entries.tag(l) & 1) != 0 ? size : 0) * 2 + (sigmaTime[l] == 0 ? 1 : 0);
        },
        [&](auto l) {
          const U32 time = timeOf(l);
          const U32 step = (time + lead - state.time[l]) & kTimeMask;
          const U32 fine = folded(step, zigzag<24>(step));
          const bool whole = (sigmaTime[l] | time % 64 | foldMask) == 0;
          steps[l] = whole ? step / 64 : fine;
          return Size::token(steps[l]) + (whole ? kWholeBins : 0);
        });
    const auto raw = coder.template bits<looseTime>([&](auto l) { return Size::missingBits(tokens[l] % kWholeBins); },
                                                    [&](auto l) { return steps[l]; });
    return lanesOf<kWidth>([&](auto l) {
      const bool whole = tokens[l] >= kWholeBins;
      const U32 mean = followed(state.stepSize[l], tokens[l] % kWholeBins + (whole ? 24 : 0), 3);
      const U32 before = state.stepSize[l];
      state.stepSize[l] = (entries.tag(l) & 1) != 0 ? mean : before;
      if (!Coder::kDecodes) return timeOf(l);
      const U32 step = Size::value(tokens[l] % kWholeBins, raw[l]);
      const U32 from = state.time[l] - lead;
      return (whole ? (from + step * 64 + 63) & ~U32{63} : from + folded(step, unzigzag(step))) & kTimeMask;
    });
  }

  template <class Coder, class PadOf, U32 kWidth = Coder::kWidth>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> codePad(State<kWidth>& state, Coder& coder, const Entries& entries,
                                                    const Lanes<kWidth>& flags, const Lanes<kWidth>& sigmaPad,
                                                    const PadOf& padOf) const {
    constexpr U32 kEscape = kAlphabet - 1;
    const U32 stepMask = parameters.rowOrder == RowOrder::byPad ? ~U32{0} : 0;
    const auto origin = [&](auto l) { return (state.pad[l] / 64) & stepMask; };
    const auto wholeOf = [&](auto l) { return (padOf(l) / 64 - origin(l)) % 1024; };
    const auto fractions = coder.template symbol<loosePadFraction>(
        [&](auto l) { return lesser(sigmaPad[l], 28U) * 2 + splitClass(flags[l]); },
        [&](auto l) { return padOf(l) % 64; });
    const auto tokens = coder.template symbol<loosePadWhole>(
        [&](auto l) { return (entries.tag(l) & ~U32{1}) + (flags[l] & kFlagEdge) / kFlagEdge; },
        [&](auto l) { return lesser(wholeOf(l), kEscape); });
    const auto raw = coder.template bits<loosePadWhole>([&](auto l) { return tokens[l] == kEscape ? 10U : 0U; },
                                                        [&](auto l) { return wholeOf(l) - kEscape; });
    return lanesOf<kWidth>([&](auto l) {
      return Coder::kDecodes ? ((tokens[l] + raw[l] + origin(l)) * 64 + fractions[l]) & kPadMask : padOf(l);
    });
  }
};

}  // namespace tpczip::detail::ans
