#pragma once

#include "coders/ans/charges.hpp"
#include "execution/segments.hpp"
#include "frame/field_views.hpp"

namespace tpczip::detail::ans {

/// The attached clusters, each with its step and residuals; for a track's first those are 0, and cost nothing.
/// Contexts are running means along the track. An entry's tag is rowDiff | sliceLegDiff << 8 | age << 16.
struct AttachedStream {
  static constexpr U32 kFirstField = attachedFlags;
  static constexpr U32 kSymbols = 8;
  static constexpr U32 kLaneLength = 1024;
  static constexpr bool kSegmented = true;

  AttachedViews columns;
  Segments segments;
  Parameters parameters;

  [[nodiscard]] KOKKOS_FUNCTION U32 count() const { return static_cast<U32>(segments.total); }

  /// What a decoder knows beforehand: the age, which is 0, 1, 2, 2, 3, 3, ... along a track.
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION static U32 known(const EntryPlace& at) {
    return lesser(at.position, lesser(at.position / 4, 1U) + 2) << 16;
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Record load(const EntryPlace& at) const {
    if (at.isFirst) return columns.fields.loadAttributes(at.index);
    const std::size_t residual = at.index - at.segment - 1;
    const U32 tag = columns.rowDiff(residual) | columns.sectorDiff(residual) << 8 | known(at);
    return columns.fields.loadAttributes(at.index, tag).at(columns.fields.time(residual), columns.fields.pad(residual));
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(const EntryPlace& at, const Record& record) const {
    columns.fields.storeAttributes(at.index, record);
    if (at.isFirst) return;
    const std::size_t residual = at.index - at.segment - 1;
    columns.fields.time(residual) = record.time();
    columns.fields.pad(residual) = static_cast<U16>(record.pad());
    columns.rowDiff(residual) = static_cast<U8>(record.tag);
    columns.sectorDiff(residual) = static_cast<U8>(record.tag >> 8);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch(std::size_t index, U32 track, U32 half) const {
    columns.fields.prefetchHalf(index, index - track, half);
    detail::prefetch((half == 0 ? columns.rowDiff : columns.sectorDiff).data() + index - track + 63);
  }

  template <U32 kWidth>
  struct State {
    Lanes<kWidth> flags, stepToken, place;
    Lanes<kWidth> gaps, sigmaPad, sigmaTime, qMax, padError, timeError;  // Running means.
  };

  template <class Coder>
  KOKKOS_FUNCTION void start(State<Coder::kWidth>& state, Coder& /*coder*/, U32 /*firstLane*/) const {
    eachLane<Coder::kWidth>([&](auto l) {
      state.flags[l] = state.stepToken[l] = state.place[l] = state.gaps[l] = 0;
      state.sigmaPad[l] = state.sigmaTime[l] = 20 * 16;
      state.qMax[l] = 28 * 16;
      state.padError[l] = state.timeError[l] = kUsualError * 16;
    });
  }

  template <class Coder>
  KOKKOS_FORCEINLINE_FUNCTION void code(State<Coder::kWidth>& state, Coder& coder, const Entries& entries) const {
    constexpr U32 kWidth = Coder::kWidth;
    const auto age = lanesOf<kWidth>([&](auto l) { return entries.tag(l) >> 16; });
    const auto unlessFirst = [&](auto l, U32 context) { return age[l] != 0 ? context : 0; };

    const auto flags = coder.template symbol<attachedFlags>(
        [&](auto l) { return unlessFirst(l, 1 + flagClass(state.flags[l]) + (state.flags[l] & kFlagEdge)); },
        [&](auto l) { return entries[l].flags(); });
    const auto steps = codeStep(state, coder, entries, age);
    const auto sigmaPad = coder.template symbol<attachedSigmaPad>(
        [&](auto l) { return flagClass(flags[l]) * 12 + unlessFirst(l, clamped(state.sigmaPad[l] / 32, 4U, 14U) - 3); },
        [&](auto l) { return entries[l].sigmaPad(); });
    const auto sigmaTime = coder.template symbol<attachedSigmaTime>(
        [&](auto l) {
          return flagClass(flags[l]) * 14 + unlessFirst(l, clamped(state.sigmaTime[l] / 32, 6U, 18U) - 5);
        },
        [&](auto l) { return entries[l].sigmaTime(); });
    const auto charges = codeCharges<attachedQMax, attachedQTot>(
        coder, {parameters.extraChargeBits}, entries, sigmaPad, sigmaTime,
        [&](auto l) { return unlessFirst(l, clamped(state.qMax[l] / 32, 4U, 43U) - 3); });
    const auto pad = codeResidual<attachedPad, 16>(coder, state.padError, age, flags, sigmaPad,
                                                   [&](auto l) { return entries[l].pad(); });
    const auto time = codeResidual<attachedTime, 24>(coder, state.timeError, age, flags, sigmaTime,
                                                     [&](auto l) { return entries[l].time(); });

    eachLane<kWidth>([&](auto l) {
      state.flags[l] = flags[l];
      state.sigmaPad[l] = followed(state.sigmaPad[l], sigmaPad[l], age[l]);
      state.sigmaTime[l] = followed(state.sigmaTime[l], sigmaTime[l], age[l]);
      state.qMax[l] = followed(state.qMax[l], charges.qMaxTokens[l] % ChargeCode::kExact, age[l]);
      if (Coder::kDecodes) {
        entries.set(l,
                    Record::of({time[l], pad[l], sigmaTime[l], sigmaPad[l], charges.qMax[l], charges.qTot[l], flags[l]},
                               steps[l] | age[l] << 16));
      }
    });
  }

  /// One token holds 0 to 47 rows outward or 1 to 16 inward, in the same or a neighbouring sector.
  template <class Coder, U32 kWidth = Coder::kWidth>
  KOKKOS_FORCEINLINE_FUNCTION Lanes<kWidth> codeStep(State<kWidth>& state, Coder& coder, const Entries& entries,
                                                     const Lanes<kWidth>& age) const {
    constexpr U32 kOutward = 48;
    constexpr U32 kEscape = 192;
    // Without differences the columns hold places, and the steps are taken here, modulo 256.
    const U32 placeMask = parameters.differences ? 0 : 0xFFFF;
    const U32 inwardShift = (parameters.differences ? kRows : 256) - 64;
    const U32 sectorBack = (parameters.differences ? kSectors : 256) - 1;

    const auto tokens = coder.template symbol<attachedStep>(
        [&](auto l) {
          const U32 context = 1 + lesser(state.gaps[l] / 128, 7U) + (state.stepToken[l] % 64 >= kOutward ? 8 : 0);
          return age[l] != 0 ? context : 0;
        },
        [&](auto l) {
          const U32 rows = (entries.tag(l) - state.place[l]) & 0xFF;
          const U32 sectors = ((entries.tag(l) >> 8) - (state.place[l] >> 8)) & 0xFF;
          const U32 inward = rows - inwardShift - kOutward < 16 ? rows - inwardShift : kEscape;
          const U32 back = sectors == sectorBack ? 128 : kEscape;
          const U32 token = lesser((rows < kOutward ? rows : inward) + (sectors < 2 ? sectors * 64 : back), kEscape);
          return age[l] != 0 ? token : 0;
        });
    const auto raw = coder.template bits<attachedStep>([&](auto l) { return tokens[l] >= kEscape ? 16U : 0U; },
                                                       [&](auto l) { return entries.tag(l); });
    return lanesOf<kWidth>([&](auto l) {
      const U32 token = tokens[l];
      const U32 rows = token % 64 + (token % 64 >= kOutward ? inwardShift : 0);
      const U32 sectors = token >= 128 ? sectorBack : token / 64;
      const U32 stepped = ((state.place[l] + rows) & 0xFF) | (((state.place[l] & 0xFF00) + (sectors << 8)) & 0xFF00);
      const U32 escaped = raw[l];
      const U32 given = (entries.tag(l) & 0xFFFF) | (state.place[l] & (age[l] != 0 ? 0 : 0xFFFF));
      const U32 both = Coder::kDecodes ? (token >= kEscape ? escaped : stepped) : given;
      const U32 gaps = followed(state.gaps[l], token != 1 ? 64 : 0, 3);
      state.place[l] = both & placeMask;
      state.stepToken[l] = token;
      state.gaps[l] = age[l] != 0 ? gaps : 128;
      return both;
    });
  }

  /// A narrow cluster's residual is measured from a pad's or bin's centre, so its low bits are not random: small ones
  /// get a token each.
  template <Field kField, U32 kBits, class Coder, class ValueOf, U32 kWidth = Coder::kWidth>
  KOKKOS_FORCEINLINE_FUNCTION static Lanes<kWidth> codeResidual(Coder& coder, Lanes<kWidth>& error,
                                                                const Lanes<kWidth>& age, const Lanes<kWidth>& flags,
                                                                const Lanes<kWidth>& width, const ValueOf& valueOf) {
    using Size = Magnitude<3, kBits>;
    constexpr U32 kFirstExact = 4 * kBits;
    const auto folded = [&](auto l) { return zigzag<kBits>(valueOf(l)); };
    const auto tokens = coder.template symbol<kField>(
        [&](auto l) {
          const U32 split = splitClass(flags[l]);
          const U32 mature = 3 + lesser(error[l] / 128, 23U);
          const U32 narrow = 1 + split * 15 + width[l];
          const U32 wide = 30 + split * 26 + (age[l] < 3 ? age[l] : mature);
          const U32 context = width[l] < kNarrowWidth ? narrow : wide;
          return age[l] != 0 ? context : 0;
        },
        [&](auto l) {
          const U32 exactBelow = width[l] < kNarrowWidth ? kAlphabet - kFirstExact : 0;
          const U32 value = folded(l);
          const U32 token = Size::token(value);
          return value - 1 < greater(exactBelow, 1U) - 1 ? kFirstExact + value : token;
        });
    const auto raw = coder.template bits<kField>(
        [&](auto l) { return Size::missingBits(tokens[l] < kFirstExact ? tokens[l] : 0); }, folded);
    return lanesOf<kWidth>([&](auto l) {
      const U32 sized = Size::value(tokens[l], raw[l]);
      const U32 value = Coder::kDecodes ? (tokens[l] < kFirstExact ? sized : tokens[l] - kFirstExact) : folded(l);
      const U32 mean = followed(error[l], lesser(value, 511U), 3);
      error[l] = age[l] < 2 ? kUsualError * 16 : mean;
      return lowBits(unzigzag(value), kBits);
    });
  }

  static constexpr U32 kUsualError = 64;
};

}  // namespace tpczip::detail::ans
