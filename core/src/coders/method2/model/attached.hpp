#pragma once

#include "coders/method2/model/cluster.hpp"

namespace tpczip::detail::ans::method2 {

/// What chooses an attached cluster's tables is mostly running means along its track.
template <class Coder>
class AttachedModel {
 public:
  using V = typename Coder::V;

  TPCZIP_LANE_FUNCTION static void start(Coder& /*coder*/, const AttachedStream& /*stream*/, const Block& /*block*/) {}

  /// One token holds 0 to 47 rows outward or 1 to 16 inward, in the same or a neighbouring sector.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedStep>, Coder& coder) {
    const V follows = coder.known();
    age_ = age_ & follows;
    const V rows = (coder[stepWord] - place_) & 0xFF;
    const V sectors = ((coder[stepWord] >> 8) - (place_ >> 8)) & 0xFF;
    const V inward =
        select(isBelow(rows - (inwardShift(coder) + kOutward), 16), rows - inwardShift(coder), kStepEscape);
    const V back = select(sectors == sectorBack(coder), 128, kStepEscape);
    const V token =
        follows & lesser(select(rows < kOutward, rows, inward) + select(sectors < 2, sectors << 6, back), kStepEscape);
    const V level = predict<Prediction::gapOdds>(coder, age_ > 1, asFeature(~((token == 1) | (token == 63))),
                                                 mean_.qMax, now_.split);
    return {follows & (1 + level + (flags_.all & kFlagEdge) + (isInward() & 8)), token};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedStep>, Coder& coder, const V& token) {
    step_ = token;
    const V row = (place_ + (token & 63) + (isInward() & inwardShift(coder))) & 0xFF;
    V found = row | ((place_ >> 8) + select(token > 127, sectorBack(coder), token >> 6)) << 8;
    const V escapes = token > kStepEscape - 1;
    if (coder.any(escapes))
      found = select(escapes, coder.template bits<attachedStep>(escapes & 16, coder[stepWord]), found);
    coder.set(stepWord, found);
    if (!coder.parameters().differences)
      place_ = Coder::kDecodes ? found : select(coder.known(), coder[stepWord], place_);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedFlags>, Coder& coder) const {
    const Flags<V> wanted{coder[timeHighAndFlagsWord] >> 8};
    const V split = predict<Prediction::splitOdds>(coder, age_ > 1, asFeature(wanted.split()), mean_.split, now_.split,
                                                   now_.sigmaPad);
    const V single = predict<Prediction::singleOdds>(coder, age_ > 1, asFeature(wanted.single()), mean_.sigmaPad);
    const V atBorder = (flags_.all >> 2 & 1) + ((step_ > 63) & 2);
    return {(age_ > 0) & select(atBorder == 0, 4 + single * 6 + split, atBorder), wanted.all};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedFlags>, Coder& /*coder*/, const V& flags) {
    flags_.all = flags;
    now_.split = asFeature(flags_.split());
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedSigmaPad>, Coder& coder) const {
    const V wanted = coder[widthsWord] & 0xFF;
    const V level =
        predict<Prediction::padWidth>(coder, (age_ > 1) & ~flags_.single(), sizeOfWidth(wanted), mean_.sigmaPad);
    return {flags_.kind() * 18 + ((mean_.qMax < 23 << 8) & 9) + ((age_ > 0) & (level + 1)), wanted};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedSigmaPad>, Coder& /*coder*/, const V& width) {
    sigmaPad_ = width;
    now_.sigmaPad = sizeOfWidth(width);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedSigmaTime>, Coder& coder) const {
    const V wanted = coder[widthsWord] >> 8;
    const V level = predict<Prediction::timeWidth>(coder, age_ > 1, sizeOfWidth(wanted), mean_.sigmaTime,
                                                   mean_.sigmaPad, mean_.split, now_.sigmaPad);
    return {flags_.kind() * 11 + ((age_ > 0) & (level + 1)), wanted};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedSigmaTime>, Coder& coder, const V& width) {
    coder.set(widthsWord, sigmaPad_ | width << 8);
    now_.sigmaTime = sizeOfWidth(width);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedQMax>, Coder& coder) const {
    const V level = predict<Prediction::peak>(coder, age_ > 3, sizeOfCharge(coder[qMaxWord]), mean_.qMax,
                                              flags_.feature(3), lesser(now_.sigmaTime, 20 << 8));
    return {(age_ > 0) & (1 + level + ((age_ < 4) & 24)), QMaxCode(coder).symbol(coder, V(0))};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedQMax>, Coder& coder, const V& symbol) {
    now_.qMax = sizeOfCharge(QMaxCode(coder).template finish<attachedQMax>(coder, symbol, V(0)));
  }

  /// It is coded against its prediction, with a table for each half of the token in which that falls.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedQTot>, Coder& coder) {
    const V size = predict<Prediction::total>(coder, V(-1), sizeOfCharge(coder[qTotWord]), mean_.qMax,
                                              flags_.feature(3), flags_.feature(0), now_.sigmaPad, now_.sigmaTime,
                                              lesser(now_.sigmaTime, 20 << 8), now_.qMax);
    const V halves = size >> (kLevelBits + 3 - QTotCode(coder).size.kept);
    expected_ = halves >> 1;
    const V widthClass = clamped(scaled(now_.sigmaPad - (9 << 8), 49), 0, 3);
    const V peakClass = clamped((now_.qMax + 256) >> 10, 4, 6) - 4;
    return {widthClass * 6 + peakClass + peakClass + (halves & 1), QTotCode(coder).symbol(coder, expected_)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedQTot>, Coder& coder, const V& symbol) const {
    QTotCode(coder).template finish<attachedQTot>(coder, symbol, expected_);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedPad>, Coder& coder) const {
    const NumberCode<V> wanted = padResidual(coder);
    const V level =
        predict<Prediction::padError>(coder, isWide(coder, now_.sigmaPad), errorOf(wanted.value), mean_.padError,
                                      youth(), mean_.sigmaPad, flags_.feature(0), now_.sigmaPad, now_.qMax);
    return askResidual(coder, wanted, now_.sigmaPad, level);
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedPad>, Coder& coder, const V& token) {
    const Wide<V> folded = takeResidual<attachedPad>(coder, padResidual(coder), token);
    pad_ = Coder::kDecodes ? folded.unfolded().low : coder[padWord];
    coder.set(padWord, pad_);
    now_.padError = errorOf(folded);
  }

  /// A cluster that lies off the track in pad tends to lie off it in time, one way or the other for a whole track.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedTime>, Coder& coder) {
    const V wide = isWide(coder, now_.sigmaTime);
    const V leaning = scaled(clamped(pad_, -127, 127) << 8, slant_ << 2) << 1;
    const V offset = predict<Prediction::timeBias>(coder, wide, clamped(coder[timeLowWord], -63, 63) << 7, leaning);
    expected_ = wide & signedShift(offset + 16, kLevelBits);
    const NumberCode<V> wanted = timeResidual(coder);
    const V level = predict<Prediction::timeError>(coder, wide, errorOf(wanted.value), mean_.timeError, youth(),
                                                   mean_.sigmaTime, flags_.feature(1), now_.sigmaPad, now_.qMax);
    return askResidual(coder, wanted, now_.sigmaTime, level);
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedTime>, Coder& coder, const V& token) {
    const Wide<V> folded = takeResidual<attachedTime>(coder, timeResidual(coder), token);
    const Wide<V> time = folded.unfolded() + Wide<V>::signExtended(expected_);
    coder.set(timeLowWord, time.low);
    coder.set(timeHighAndFlagsWord, (time.high & 0xFF) | flags_.all << 8);
    now_.timeError = errorOf(folded);
    const V sign = signedShift(pad_, 15);
    const V slant = ((clamped(Coder::kDecodes ? time.low : coder[timeLowWord], -63, 63) << 7) ^ sign) - sign;
    slant_ = coder.known() & (slant_ + signedShift(slant - slant_, 5));

    const auto follow = Gain<V>::after(age_, 3);
    mean_ = {follow(mean_.split, now_.split),         follow(mean_.sigmaPad, now_.sigmaPad),
             follow(mean_.sigmaTime, now_.sigmaTime), follow(mean_.qMax, now_.qMax),
             follow(mean_.padError, now_.padError),   follow(mean_.timeError, now_.timeError)};
    age_ = lesser(age_ + 1, 31);
  }

 private:
  static constexpr int kOutward = 48;
  static constexpr int kStepEscape = 192;
  static constexpr int kFirstExact = 92;

  /// A cluster's features, or their running means.
  struct Traits {
    V split = 0, sigmaPad = 0, sigmaTime = 0, qMax = 0, padError = 0, timeError = 0;
  };

  // Without differences the columns hold places, and the steps are taken here, modulo 256.
  TPCZIP_LANE_FUNCTION static int inwardShift(const Coder& coder) {
    return (coder.parameters().differences ? int{kRows} : 256) - 64;
  }
  TPCZIP_LANE_FUNCTION static int sectorBack(const Coder& coder) {
    return (coder.parameters().differences ? int{kSectors} : 256) - 1;
  }

  [[nodiscard]] TPCZIP_LANE_FUNCTION V isInward() const { return (step_ & 63) > kOutward - 1; }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V youth() const { return V(8192) >> (age_ >> 1); }
  TPCZIP_LANE_FUNCTION static V isWide(const Coder& coder, const V& width) {
    return coder.known() & (width > (int{kNarrowWidth} << 8) - 1);
  }
  TPCZIP_LANE_FUNCTION static V errorOf(const Wide<V>& folded) { return lesser(folded.low >> 2, 63) << 8; }

  TPCZIP_LANE_FUNCTION static NumberCode<V> padResidual(const Coder& coder) {
    return {Wide<V>{coder[padWord], 0}.folded(16)};
  }
  TPCZIP_LANE_FUNCTION NumberCode<V> timeResidual(const Coder& coder) const {
    return {(Wide<V>{coder[timeLowWord], coder[timeHighAndFlagsWord]} - Wide<V>::signExtended(expected_)).folded(24)};
  }

  /// A narrow cluster's residual is measured from a pad's or bin's centre, so its low bits are not random: small ones
  /// get a token each.
  TPCZIP_LANE_FUNCTION Request<V> askResidual(const Coder& coder, const NumberCode<V>& wanted, const V& width,
                                              const V& level) const {
    const V wide = isWide(coder, width);
    const V getsOwn = ~wide & wanted.isSmall & isBelow(wanted.value.low - 1, 255 - kFirstExact);
    return {coder.known() & select(wide, 31 + level, 1 + (flags_.split() & 15) + (width >> 8)),
            select(getsOwn, kFirstExact + wanted.value.low, wanted.token())};
  }

  template <Field kField>
  TPCZIP_LANE_FUNCTION static Wide<V> takeResidual(Coder& coder, const NumberCode<V>& wanted, const V& token) {
    const V isExact = token > kFirstExact - 1;
    const Wide<V> found = wanted.template finish<kField>(coder, token & ~isExact);
    return Coder::kDecodes ? Wide<V>{found.low | (isExact & (token - kFirstExact)), found.high} : found;
  }

  V age_ = 0;  ///< The clusters of this track that the lane has seen.
  V place_ = 0, slant_ = 0;
  Traits mean_;
  // These are the last cluster's, until this one's are known.
  Traits now_;
  Flags<V> flags_;
  V step_ = 0, sigmaPad_ = 0, pad_ = 0, expected_ = 0;
};

}  // namespace tpczip::detail::ans::method2
