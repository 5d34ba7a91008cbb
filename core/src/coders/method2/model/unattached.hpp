#pragma once

#include "coders/method2/model/cluster.hpp"

namespace tpczip::detail::ans::method2 {

/// The model adds up the steps of the unattached clusters. It codes first the whole time bin and pad, then the flags,
/// which depend on the neighbours, then the shape, and then the fractions of the position, which depend on that.
template <class Coder>
class UnattachedModel {
 public:
  using V = typename Coder::V;

  TPCZIP_LANE_FUNCTION void start(Coder& coder, const UnattachedStream& stream, const Block& block) {
    if (!coder.parameters().differences) return;
    const U32 firstLane = block.number * kLanes;
    time_.low = coder.template bits<unattachedTimeFraction>(kFractionBits, coder.given(stream.startTimes, firstLane));
    pad_ = coder.template bits<unattachedPad>(kWordBits, coder.given(stream.startPads, firstLane));
  }

  /// The whole bins from the cluster before. Steps back have tokens of their own.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedTime>, Coder& coder) {
    constexpr int kGrownAge = 4;
    constexpr int kQuarterBits = 2;
    constexpr int kPerQuarter = kLevels<Prediction::unattachedPace>;
    static_assert(1 + (kPerQuarter << kQuarterBits) == kContextsOf<unattachedTime>);
    time_ = time_ & follows(coder);
    pad_ = pad_ & follows(coder);
    const V token = wantedBins(coder).token();
    const V level = predict<Prediction::unattachedPace>(coder, follows(coder) & (age_ > kGrownAge - 1),
                                                        featureOf(token), slowPace_, fastPace_);
    return {follows(coder) & (1 + partOfBin(kQuarterBits) * kPerQuarter + level),
            token | (wantedStep(coder).high & kBack)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedTime>, Coder& coder, const V& token) {
    constexpr int kSlowRate = 6;
    constexpr int kFastRate = 2;
    const V isBack = token > kBack - 1;
    const V size = token & (kBack - 1);
    step_ = (wantedBins(coder).template finish<unattachedTime>(coder, size) << kFractionBits) ^ isBack;
    const V pace = lesser(size - isBack, kMostCount);
    slowPace_ = select(follows(coder), Gain<V>::after(age_, kSlowRate)(slowPace_, pace << kFeatureBits), slowPace_);
    fastPace_ = select(follows(coder), Gain<V>::after(age_, kFastRate)(fastPace_, pace << kFeatureBits), fastPace_);
    age_ = lesser(age_ - follows(coder), 1 << kSlowRate);
    beforeLast_ = last_;
    last_ = now_;
    now_.bins = select(follows(coder), pace, kMostCount);
  }

  /// The step from the pad before is taken around the row, so that it has one distribution wherever it starts.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedPad>, Coder& coder) const {
    constexpr int kNearBins = 1;
    constexpr int kFarBins = 5;
    constexpr int kRowClassBits = 3;  // Rows whose pads differ only in these bits share a context.
    constexpr int kRowClasses = 10;
    static_assert(3 * kRowClasses == kContextsOf<unattachedPad>);
    const V wanted = wholeOf(wantedPad(coder));
    const V half = pads(coder) >> 1;
    const V step = around(coder, wanted - padOrigin(coder) + half) - half;
    const V byDistance = ((now_.bins > kNearBins) & kRowClasses) + ((now_.bins > kFarBins) & kRowClasses);
    return {byDistance + (lowByte(coder.known()) >> kRowClassBits),
            select(wanted < pads(coder), step + kNoStep, kPadEscape)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedPad>, Coder& coder, const V& token) {
    constexpr int kWholeBits = kWordBits - kFractionBits;
    const V wanted = wholeOf(wantedPad(coder));
    V found = around(coder, padOrigin(coder) + token - kNoStep) & ((1 << kWholeBits) - 1);
    const V escapes = token == kPadEscape;
    if (coder.any(escapes))
      found = select(escapes, coder.template bits<unattachedPad>(escapes & kWholeBits, wanted), found);
    now_.pad = Coder::kDecodes ? found : wanted;
  }

  /// A cluster is split if it has a near neighbour, which is then often split too. The pads at the two ends of a row
  /// have the first contexts instead.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedFlags>, Coder& coder) {
    constexpr int kEndPads = 2;
    constexpr int kFarthest = 6;
    static_assert(2 * kEndPads <= kKinds && (1 + kFarthest) * kKinds == kContextsOf<unattachedFlags>);
    const V toLast = greater(absolute(now_.pad - last_.pad), now_.bins);
    const V toEarlier = greater(absolute(now_.pad - beforeLast_.pad), now_.bins + last_.bins);
    distance_ = clamped(lesser(toLast, toEarlier), 1, kFarthest);
    const V inside = distance_ * kKinds + select(toEarlier < toLast, beforeLast_.kind, last_.kind);
    const V fromEnd = pads(coder) - 1 - now_.pad;
    return {select(now_.pad < kEndPads, now_.pad, select(fromEnd < kEndPads, kEndPads + greater(fromEnd, 0), inside)),
            highByte(coder[timeHighAndFlagsWord])};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedFlags>, Coder& /*coder*/, const V& flags) {
    flags_.all = flags;
    now_.kind = flags_.kind();
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedSigmaPad>, Coder& coder) const {
    constexpr int kFlagSets = 2 << kSingleBit;
    static_assert(2 * kFlagSets == kContextsOf<unattachedSigmaPad>);
    const V touchesNeighbour = distance_ < 2;
    return {(flags_.all & (kFlagSets - 1)) + (touchesNeighbour & kFlagSets), lowByte(coder[widthsWord])};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedSigmaPad>, Coder& /*coder*/, const V& width) { sigmaPad_ = width; }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedSigmaTime>, Coder& coder) const {
    static_assert(2 * kKinds * kWidthClasses == kContextsOf<unattachedSigmaTime>);
    return {(now_.kind + (flags_.edge() & kKinds)) * kWidthClasses + classOf(sigmaPad_, kLeastSigmaPad),
            highByte(coder[widthsWord])};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedSigmaTime>, Coder& coder, const V& width) {
    sigmaTime_ = width;
    coder.set(widthsWord, ofBytes(sigmaPad_, width));
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedQMax>, Coder& coder) const {
    constexpr int kIfSplit = kWidthClasses * kWidthClasses;
    static_assert(2 * kIfSplit == kContextsOf<unattachedQMax>);
    return {(flags_.split() & kIfSplit) + classOf(sigmaPad_, kLeastSigmaPad) * kWidthClasses +
                classOf(sigmaTime_, kLeastSigmaTime),
            QMaxCode(coder).symbol(coder, V(0))};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedQMax>, Coder& coder, const V& symbol) {
    constexpr int kTokensBelowPeak = 8;  // So that the symbol of a qTot a little below qMax does not wrap.
    const V qMax = QMaxCode(coder).template finish<unattachedQMax>(coder, symbol, V(0));
    peak_ = sizeOfCharge(qMax);
    expectedTotal_ = QTotCode(coder).size.token(qMax) - kTokensBelowPeak;
    shape_ = (flags_.split() & kShapes) + Peaks::of(peak_ >> kOctaveBits) * FineWidths::kCount;
  }

  /// The contexts of edge clusters follow those of all others, with a bit for each question.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedPadFraction>, Coder& coder) const {
    constexpr int kFirstEdgeContext = kFractionContexts;
    constexpr int kLastLowerPad = 32;
    static_assert(kFirstEdgeContext + (1 << 3) == kContextsOf<unattachedPadFraction>);
    const V isOddPad = now_.pad & 1;
    const V isUpperEnd = now_.pad > kLastLowerPad;
    const V isNarrow = sigmaPad_ < int{kNarrowWidth};
    const V atEdge = kFirstEdgeContext + bitsOf(isOddPad, isUpperEnd, isNarrow);
    return {select(flags_.edge(), atEdge, fractionContext(sigmaPad_)), fractionOf(wantedPad(coder))};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedPadFraction>, Coder& coder, const V& fraction) {
    const V pad = now_.pad << kFractionBits | fractionOf(fraction);
    coder.set(padWord, pad - (pad_ & steps(coder)));
    pad_ = pad;
  }

  /// A wide cluster may lie anywhere in its bin, but not before the one that it follows there.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedTimeFraction>, Coder& coder) const {
    constexpr int kFirstRelativeContext = kFractionContexts;
    constexpr int kEighthBits = 3;
    static_assert(kFirstRelativeContext + (1 << kEighthBits) == kContextsOf<unattachedTimeFraction>);
    return {select(isRelative(), kFirstRelativeContext + partOfBin(kEighthBits), fractionContext(sigmaTime_)),
            fractionOf(wantedTime(coder).low - (isRelative() & time_.low))};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedTimeFraction>, Coder& coder, const V& symbol) {
    const V fraction = fractionOf(symbol + (isRelative() & time_.low));
    const Wide<V> time = Coder::kDecodes ? binBefore() + Wide<V>{(step_.low & ~kFractionMask) | fraction, step_.high}
                                         : wantedTime(coder);
    const Wide<V> stored = time - (time_ & steps(coder));
    coder.set(timeLowWord, stored.low);
    coder.set(timeHighAndFlagsWord, ofBytes(lowByte(stored.high), flags_.all));
    time_ = time;
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<unattachedQTot>, Coder& coder) const {
    constexpr int kPerPeak = kLevels<Prediction::unattachedRatio>;
    static_assert(Peaks::kCount * kPerPeak == kContextsOf<unattachedQTot>);
    const V level = predict<Prediction::unattachedRatio>(coder, V(-1), sizeOfCharge(coder[qTotWord]) - peak_,
                                                         flags_.feature(kSplitPadBit), flags_.feature(kSplitTimeBit),
                                                         flags_.feature(kSingleBit), featureOf(sigmaPad_),
                                                         featureOf(sigmaTime_), offCentre(pad_), offCentre(time_.low));
    return {Peaks::of((peak_ + kOctave / 2) >> kOctaveBits) * kPerPeak + level,
            QTotCode(coder).symbol(coder, expectedTotal_)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<unattachedQTot>, Coder& coder, const V& symbol) const {
    QTotCode(coder).template finish<unattachedQTot>(coder, symbol, expectedTotal_);
  }

 private:
  /// A time and a pad count in 64ths of a bin and of a pad.
  static constexpr int kFractionBits = 6;
  static constexpr int kFractionMask = (1 << kFractionBits) - 1;

  /// The sign of a step in time, in its upper word. The same bit of its token marks a step back.
  static constexpr int kSignBit = kTimeBits - kWordBits - 1;
  static constexpr int kBack = 1 << kSignBit;

  /// The token of a cluster on the same pad: half of the longest row, and one more.
  static constexpr int kNoStep = 70;
  static constexpr int kPadEscape = kLastToken;

  // A width of 0 has a class of its own. The others are four widths apart, from about these on.
  static constexpr int kWidthClasses = 6;
  static constexpr int kWidthClassBits = 2;
  static constexpr int kLeastSigmaPad = 10;
  static constexpr int kLeastSigmaTime = 12;

  using Peaks = Classes<3, 4>;         ///< Of the bit length of qMax.
  using FineWidths = Classes<13, 10>;  ///< Of a width's logarithm in quarters: from a width of 5 to one of 24.
  static constexpr int kShapes = Peaks::kCount * FineWidths::kCount;
  /// One for a width of 0, and one for each shape of a cluster that is split or not.
  static constexpr int kFractionContexts = 1 + 2 * kShapes;

  struct Neighbour {
    V pad = 0, bins = 0, kind = 0;
  };

  TPCZIP_LANE_FUNCTION static V wholeOf(const V& position) { return position >> kFractionBits; }
  TPCZIP_LANE_FUNCTION static V fractionOf(const V& position) { return position & kFractionMask; }
  /// The leading `bits` of the last cluster's fraction of its bin.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V partOfBin(int bits) const {
    return time_.low >> (kFractionBits - bits) & ((1 << bits) - 1);
  }

  TPCZIP_LANE_FUNCTION static V follows(const Coder& coder) { return isNegative(coder.known()); }
  TPCZIP_LANE_FUNCTION static V pads(const Coder& coder) {
    return lowByte(coder.known()) + UnattachedStream::kFewestPads;
  }
  TPCZIP_LANE_FUNCTION static V steps(const Coder& coder) { return coder.parameters().differences ? -1 : 0; }

  [[nodiscard]] TPCZIP_LANE_FUNCTION Wide<V> binBefore() const { return {time_.low & ~kFractionMask, time_.high}; }
  TPCZIP_LANE_FUNCTION V wantedPad(const Coder& coder) const { return coder[padWord] + (pad_ & steps(coder)); }
  TPCZIP_LANE_FUNCTION Wide<V> wantedTime(const Coder& coder) const {
    return Wide<V>{coder[timeLowWord], coder[timeHighAndFlagsWord]} + (time_ & steps(coder));
  }
  TPCZIP_LANE_FUNCTION Wide<V> wantedStep(const Coder& coder) const { return wantedTime(coder) - binBefore(); }
  TPCZIP_LANE_FUNCTION NumberCode<V> wantedBins(const Coder& coder) const {
    const Wide<V> ahead = wantedStep(coder) ^ bitAt(wantedStep(coder).high, kSignBit);
    return {Wide<V>{ahead.low, ahead.high & (kBack - 1)} >> kFractionBits};
  }

  TPCZIP_LANE_FUNCTION V padOrigin(const Coder& coder) const { return lesser(wholeOf(pad_), pads(coder) - 1); }
  TPCZIP_LANE_FUNCTION static V around(const Coder& coder, const V& pad) {
    return pad + ((pad < 0) & pads(coder)) - ((pad > pads(coder) - 1) & pads(coder));
  }

  TPCZIP_LANE_FUNCTION static V classOf(const V& width, int least) {
    // A mask is -1, so the subtraction adds 1.
    return Classes<0, kWidthClasses - 1>::of(signedShift(width - least, kWidthClassBits)) - (width > 0);
  }
  TPCZIP_LANE_FUNCTION static V offCentre(const V& position) {
    return lesser(fractionOf(position), (1 << kFractionBits) - fractionOf(position)) << kFeatureBits;
  }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V isRelative() const {
    constexpr int kWidestCentred = 17;
    return (now_.bins == 0) & (sigmaTime_ > kWidestCentred);
  }

  /// A narrow cluster lies on or near the centre of its pad or bin, and its width tells how near.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V fractionContext(const V& width) const {
    constexpr int kQuarterOctaveBits = kOctaveBits - 2;
    return (width > 0) & (shape_ + (FineWidths::of(logarithm(width) >> kQuarterOctaveBits) + 1));
  }

  /// The position of the last cluster, until this one's is known. With differences, the time's whole bins are not true.
  Wide<V> time_{0, 0};
  V pad_ = 0;
  V age_ = 0, slowPace_ = 0, fastPace_ = 0;
  Neighbour now_, last_, beforeLast_;
  Wide<V> step_{0, 0};
  Flags<V> flags_;
  V distance_ = 0, sigmaPad_ = 0, sigmaTime_ = 0, peak_ = 0, shape_ = 0, expectedTotal_ = 0;
};

}  // namespace tpczip::detail::ans::method2
