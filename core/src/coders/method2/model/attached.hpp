#pragma once

#include "coders/method2/model/cluster.hpp"

namespace tpczip::detail::ans::method2 {

/// What chooses an attached cluster's tables is mostly running means along its track. Where a field's contexts are
/// counted from 1, context 0 is for a cluster that has none before it.
template <class Coder>
class AttachedModel {
 public:
  using V = typename Coder::V;

  TPCZIP_LANE_FUNCTION static void start(Coder& /*coder*/, const AttachedStream& /*stream*/, const Block& /*block*/) {}

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedStep>, Coder& coder) {
    constexpr int kAfterInward = 2 * kLevels<Prediction::gapOdds>;
    static_assert(kFlagEdge == kLevels<Prediction::gapOdds> && 1 + 2 * kAfterInward == kContextsOf<attachedStep>);
    const V follows = coder.known();
    age_ = age_ & follows;
    const V rows = lowByte(coder[stepWord] - place_);
    const V sectors = lowByte(highByte(coder[stepWord]) - highByte(place_));
    const V inward =
        select(isBelow(rows - (inwardShift(coder) + kOutward), kInward), rows - inwardShift(coder), kStepEscape);
    const V back = select(sectors == sectorBack(coder), kSectorBefore, kStepEscape);
    const V rowPart = select(rows < kOutward, rows, inward);
    const V sectorPart = select(sectors < 2, sectors << kRowStepBits, back);
    const V token = follows & lesser(rowPart + sectorPart, kStepEscape);
    const V hasGap = ~((token == kOneOutward) | (token == kOneInward));
    const V level = predict<Prediction::gapOdds>(coder, hasMeans(), asFeature(hasGap), mean_.qMax, now_.split);
    return {follows & (1 + level + (flags_.all & kFlagEdge) + (isInward() & kAfterInward)), token};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedStep>, Coder& coder, const V& token) {
    step_ = token;
    const V row = lowByte(place_ + rowStep() + (isInward() & inwardShift(coder)));
    const V sectorStep = select(token > kSectorBefore - 1, sectorBack(coder), token >> kRowStepBits);
    V found = ofBytes(row, highByte(place_) + sectorStep);
    const V escapes = token > kStepEscape - 1;
    if (coder.any(escapes))
      found = select(escapes, coder.template bits<attachedStep>(escapes & kWordBits, coder[stepWord]), found);
    coder.set(stepWord, found);
    if (!coder.parameters().differences)
      place_ = Coder::kDecodes ? found : select(coder.known(), coder[stepWord], place_);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedFlags>, Coder& coder) const {
    constexpr int kFirstInside = 4;  // After the contexts at a sector's border.
    constexpr int kSplitLevels = kLevels<Prediction::splitOdds>;
    static_assert(kFirstInside + kLevels<Prediction::singleOdds> * kSplitLevels == kContextsOf<attachedFlags>);
    const Flags<V> wanted{highByte(coder[timeHighAndFlagsWord])};
    const V split = predict<Prediction::splitOdds>(coder, hasMeans(), asFeature(wanted.split()), mean_.split,
                                                   now_.split, now_.sigmaPad);
    const V single = predict<Prediction::singleOdds>(coder, hasMeans(), asFeature(wanted.single()), mean_.sigmaPad);
    const V wasAtEdge = flags_.all >> kEdgeBit & 1;
    const V changesSector = step_ > kRowSteps - 1;
    const V atBorder = bitsOf(wasAtEdge, changesSector);
    return {(age_ > 0) & select(atBorder == 0, kFirstInside + single * kSplitLevels + split, atBorder), wanted.all};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedFlags>, Coder& /*coder*/, const V& flags) {
    flags_.all = flags;
    now_.split = asFeature(flags_.split());
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedSigmaPad>, Coder& coder) const {
    constexpr int kFaintPeak = 23 * kOctave / 4;  // The size of a charge of 28.
    constexpr int kIfFaint = 1 + kLevels<Prediction::padWidth>;
    constexpr int kPerKind = 2 * kIfFaint;
    static_assert(kKinds * kPerKind == kContextsOf<attachedSigmaPad>);
    const V wanted = lowByte(coder[widthsWord]);
    const V level =
        predict<Prediction::padWidth>(coder, hasMeans() & ~flags_.single(), featureOf(wanted), mean_.sigmaPad);
    return {flags_.kind() * kPerKind + ((mean_.qMax < kFaintPeak) & kIfFaint) + ((age_ > 0) & (level + 1)), wanted};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedSigmaPad>, Coder& /*coder*/, const V& width) {
    sigmaPad_ = width;
    now_.sigmaPad = featureOf(width);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedSigmaTime>, Coder& coder) const {
    constexpr int kPerKind = 1 + kLevels<Prediction::timeWidth>;
    static_assert(kKinds * kPerKind == kContextsOf<attachedSigmaTime>);
    const V wanted = highByte(coder[widthsWord]);
    const V level = predict<Prediction::timeWidth>(coder, hasMeans(), featureOf(wanted), mean_.sigmaTime,
                                                   mean_.sigmaPad, mean_.split, now_.sigmaPad);
    return {flags_.kind() * kPerKind + ((age_ > 0) & (level + 1)), wanted};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedSigmaTime>, Coder& coder, const V& width) {
    coder.set(widthsWord, ofBytes(sigmaPad_, width));
    now_.sigmaTime = featureOf(width);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedQMax>, Coder& coder) const {
    constexpr int kGrownAge = 4;
    constexpr int kIfYoung = kLevels<Prediction::peak>;
    static_assert(1 + 2 * kIfYoung == kContextsOf<attachedQMax>);
    const V level = predict<Prediction::peak>(coder, age_ > kGrownAge - 1, sizeOfCharge(coder[qMaxWord]), mean_.qMax,
                                              flags_.feature(kSingleBit), cappedSigmaTime());
    return {(age_ > 0) & (1 + level + ((age_ < kGrownAge) & kIfYoung)), QMaxCode(coder).symbol(coder, V(0))};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedQMax>, Coder& coder, const V& symbol) {
    now_.qMax = sizeOfCharge(QMaxCode(coder).template finish<attachedQMax>(coder, symbol, V(0)));
  }

  /// It is coded against its prediction, with a table for each half of the token in which that falls.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedQTot>, Coder& coder) {
    constexpr int kLeastWidth = 9 << kFeatureBits;
    constexpr int kClassesPerWidth = 49;  // In 256ths, so a class spans about five widths.
    using Widths = Classes<0, 4>;
    using Peaks = Classes<4, 3>;  // Of the bit length.
    constexpr int kPerWidth = 2 * Peaks::kCount;
    static_assert(Widths::kCount * kPerWidth == kContextsOf<attachedQTot>);
    const V size = predict<Prediction::total>(coder, V(-1), sizeOfCharge(coder[qTotWord]), mean_.qMax,
                                              flags_.feature(kSingleBit), flags_.feature(kSplitPadBit), now_.sigmaPad,
                                              now_.sigmaTime, cappedSigmaTime(), now_.qMax);
    const V halves = size >> (kOctaveBits - kValueShift - QTotCode(coder).size.kept);
    expected_ = halves >> 1;
    const V widthClass = Widths::of(scaled(now_.sigmaPad - kLeastWidth, kClassesPerWidth));
    const V peakClass = Peaks::of((now_.qMax + kOctave / 4) >> kOctaveBits);
    return {widthClass * kPerWidth + peakClass + peakClass + (halves & 1), QTotCode(coder).symbol(coder, expected_)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedQTot>, Coder& coder, const V& symbol) const {
    QTotCode(coder).template finish<attachedQTot>(coder, symbol, expected_);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<attachedPad>, Coder& coder) const {
    const NumberCode<V> wanted = padResidual(coder);
    const V level =
        predict<Prediction::padError>(coder, isWide(coder, now_.sigmaPad), errorOf(wanted.value), mean_.padError,
                                      youth(), mean_.sigmaPad, flags_.feature(kSplitPadBit), now_.sigmaPad, now_.qMax);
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
    constexpr int kMostPadOffset = 127;
    constexpr int kHalfUnit = 1 << (kLevelBits - 1);
    const V wide = isWide(coder, now_.sigmaTime);
    // The offset times the slant, over 32. The shifts keep as many bits of each factor as fit.
    const V leaning = scaled(clamped(pad_, -kMostPadOffset, kMostPadOffset) << kFeatureBits, slant_ << 2) << 1;
    const V offset = predict<Prediction::timeBias>(coder, wide, timeOffset(coder[timeLowWord]), leaning);
    expected_ = wide & signedShift(offset + kHalfUnit, kLevelBits);
    const NumberCode<V> wanted = timeResidual(coder);
    const V level =
        predict<Prediction::timeError>(coder, wide, errorOf(wanted.value), mean_.timeError, youth(), mean_.sigmaTime,
                                       flags_.feature(kSplitTimeBit), now_.sigmaPad, now_.qMax);
    return askResidual(coder, wanted, now_.sigmaTime, level);
  }
  TPCZIP_LANE_FUNCTION void take(Of<attachedTime>, Coder& coder, const V& token) {
    constexpr int kSlantRate = 5;
    constexpr int kMeanRate = 3;
    constexpr int kMostAge = 31;
    const Wide<V> folded = takeResidual<attachedTime>(coder, timeResidual(coder), token);
    const Wide<V> time = folded.unfolded() + Wide<V>::signExtended(expected_);
    coder.set(timeLowWord, time.low);
    coder.set(timeHighAndFlagsWord, ofBytes(lowByte(time.high), flags_.all));
    now_.timeError = errorOf(folded);
    const V sign = isNegative(pad_);
    const V slant = (timeOffset(Coder::kDecodes ? time.low : coder[timeLowWord]) ^ sign) - sign;
    slant_ = coder.known() & (slant_ + signedShift(slant - slant_, kSlantRate));

    const auto follow = Gain<V>::after(age_, kMeanRate);
    mean_ = {follow(mean_.split, now_.split),         follow(mean_.sigmaPad, now_.sigmaPad),
             follow(mean_.sigmaTime, now_.sigmaTime), follow(mean_.qMax, now_.qMax),
             follow(mean_.padError, now_.padError),   follow(mean_.timeError, now_.timeError)};
    age_ = lesser(age_ + 1, kMostAge);
  }

 private:
  // A step's token has 0 to 47 rows outward or 16 to 1 inward in its low bits. Above them it says whether the sector is
  // the same, the next or the one before. So 63 is one row inward, and 65 one row outward into the next sector.
  static constexpr int kRowStepBits = 6;
  static constexpr int kRowSteps = 1 << kRowStepBits;
  static constexpr int kInward = 16;
  static constexpr int kOutward = kRowSteps - kInward;
  static constexpr int kOneOutward = 1;
  static constexpr int kOneInward = kRowSteps - 1;
  static constexpr int kSectorBefore = 2 * kRowSteps;
  static constexpr int kStepEscape = 3 * kRowSteps;

  /// A residual's tokens from here on are the residual itself.
  static constexpr int kFirstExact = 92;

  /// A cluster's features, or their running means.
  struct Traits {
    V split = 0, sigmaPad = 0, sigmaTime = 0, qMax = 0, padError = 0, timeError = 0;
  };

  // Without differences the columns hold places, and the steps are taken here, modulo a byte.
  TPCZIP_LANE_FUNCTION static int inwardShift(const Coder& coder) {
    return (coder.parameters().differences ? int{kRows} : 1 << kByteBits) - kRowSteps;
  }
  TPCZIP_LANE_FUNCTION static int sectorBack(const Coder& coder) {
    return (coder.parameters().differences ? int{kSectors} : 1 << kByteBits) - 1;
  }

  [[nodiscard]] TPCZIP_LANE_FUNCTION V rowStep() const { return step_ & (kRowSteps - 1); }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V isInward() const { return rowStep() > kOutward - 1; }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V hasMeans() const { return age_ > 1; }
  /// It halves with every second cluster.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V youth() const { return V(kYes) >> (age_ >> 1); }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V cappedSigmaTime() const {
    constexpr int kMostWidth = 20;
    return lesser(now_.sigmaTime, kMostWidth << kFeatureBits);
  }
  TPCZIP_LANE_FUNCTION static V isWide(const Coder& coder, const V& width) {
    return coder.known() & (width > (int{kNarrowWidth} << kFeatureBits) - 1);
  }
  /// Half the size of a residual, which folding has doubled.
  TPCZIP_LANE_FUNCTION static V errorOf(const Wide<V>& folded) { return featureOf(folded.low >> 2); }
  /// A residual, scaled so that its prediction has kLevelBits below the point.
  TPCZIP_LANE_FUNCTION static V timeOffset(const V& residual) {
    return clamped(residual, -kMostCount, kMostCount) << (kLevelBits + kValueShift);
  }

  TPCZIP_LANE_FUNCTION static NumberCode<V> padResidual(const Coder& coder) {
    return {Wide<V>{coder[padWord], 0}.folded(kWordBits)};
  }
  TPCZIP_LANE_FUNCTION NumberCode<V> timeResidual(const Coder& coder) const {
    const Wide<V> time{coder[timeLowWord], coder[timeHighAndFlagsWord]};
    return {(time - Wide<V>::signExtended(expected_)).folded(kTimeBits)};
  }

  /// A narrow cluster's residual is measured from a pad's or bin's centre, so its low bits are not random: small ones
  /// get a token each. Its context is its width, and whether it is split. A wide one's is its `level`.
  TPCZIP_LANE_FUNCTION Request<V> askResidual(const Coder& coder, const NumberCode<V>& wanted, const V& width,
                                              const V& level) const {
    constexpr int kIfSplit = kNarrowWidth;
    constexpr int kFirstWide = 1 + 2 * kIfSplit;
    static_assert(kFirstWide + kLevels<Prediction::padError> == kContextsOf<attachedPad>);
    static_assert(kFirstWide + kLevels<Prediction::timeError> == kContextsOf<attachedTime>);
    const V wide = isWide(coder, width);
    const V getsOwn = ~wide & wanted.isSmall & isBelow(wanted.value.low - 1, kLastToken - kFirstExact);
    const V narrowContext = 1 + (flags_.split() & kIfSplit) + (width >> kFeatureBits);
    return {coder.known() & select(wide, kFirstWide + level, narrowContext),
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
