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
    time_.low = coder.template bits<looseTimeFraction>(6, coder.given(stream.startTimes, block.number * kLanes));
    pad_ = coder.template bits<loosePad>(16, coder.given(stream.startPads, block.number * kLanes));
  }

  /// The whole bins from the cluster before. Steps back have tokens of their own.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseTime>, Coder& coder) {
    time_ = time_ & follows(coder);
    pad_ = pad_ & follows(coder);
    const V token = wantedBins(coder).token();
    const V level = predict<Prediction::loosePace>(coder, follows(coder) & (age_ > 3), lesser(token, 63) << 8,
                                                   slowPace_, fastPace_);
    return {follows(coder) & (1 + (time_.low >> 4 & 3) * 10 + level), token | (wantedStep(coder).high & 128)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseTime>, Coder& coder, const V& token) {
    const V isBack = token > 127;
    step_ = (wantedBins(coder).template finish<looseTime>(coder, token & 127) << 6) ^ isBack;
    const V pace = lesser((token & 127) - isBack, 63);
    slowPace_ = select(follows(coder), Gain<V>::after(age_, 6)(slowPace_, pace << 8), slowPace_);
    fastPace_ = select(follows(coder), Gain<V>::after(age_, 2)(fastPace_, pace << 8), fastPace_);
    age_ = lesser(age_ - follows(coder), 64);
    beforeLast_ = last_;
    last_ = now_;
    now_.bins = select(follows(coder), pace, 63);
  }

  /// The step from the pad before is taken around the row, so that it has one distribution wherever it starts.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<loosePad>, Coder& coder) const {
    const V wanted = wantedPad(coder) >> 6;
    const V half = pads(coder) >> 1;
    const V step = around(coder, wanted - padOrigin(coder) + half) - half;
    return {((now_.bins > 1) & 10) + ((now_.bins > 5) & 10) + ((coder.known() & 0xFF) >> 3),
            select(wanted < pads(coder), step + kNoStep, kPadEscape)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<loosePad>, Coder& coder, const V& token) {
    V found = around(coder, padOrigin(coder) + token - kNoStep) & 1023;
    const V escapes = token == kPadEscape;
    if (coder.any(escapes))
      found = select(escapes, coder.template bits<loosePad>(escapes & 10, wantedPad(coder) >> 6), found);
    now_.pad = Coder::kDecodes ? found : wantedPad(coder) >> 6;
  }

  /// A cluster is split if it has a near neighbour, which is then often split too.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseFlags>, Coder& coder) {
    const V toLast = greater(absolute(now_.pad - last_.pad), now_.bins);
    const V toEarlier = greater(absolute(now_.pad - beforeLast_.pad), now_.bins + last_.bins);
    distance_ = clamped(lesser(toLast, toEarlier), 1, 6);
    const V inside = distance_ * 5 + select(toEarlier < toLast, beforeLast_.kind, last_.kind);
    const V fromEnd = pads(coder) - 1 - now_.pad;
    return {select(now_.pad < 2, now_.pad, select(fromEnd < 2, 2 + greater(fromEnd, 0), inside)),
            coder[timeHighAndFlagsWord] >> 8};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseFlags>, Coder& /*coder*/, const V& flags) {
    flags_.all = flags;
    now_.kind = flags_.kind();
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseSigmaPad>, Coder& coder) const {
    return {(flags_.all & 15) + ((distance_ < 2) & 16), coder[widthsWord] & 0xFF};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseSigmaPad>, Coder& /*coder*/, const V& width) { sigmaPad_ = width; }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseSigmaTime>, Coder& coder) const {
    return {(now_.kind + (flags_.edge() & 5)) * 6 + classOf(sigmaPad_, 10), coder[widthsWord] >> 8};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseSigmaTime>, Coder& coder, const V& width) {
    sigmaTime_ = width;
    coder.set(widthsWord, sigmaPad_ | width << 8);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseQMax>, Coder& coder) const {
    return {(flags_.split() & 36) + classOf(sigmaPad_, 10) * 6 + classOf(sigmaTime_, 12),
            QMaxCode(coder).symbol(coder, V(0))};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseQMax>, Coder& coder, const V& symbol) {
    const V qMax = QMaxCode(coder).template finish<looseQMax>(coder, symbol, V(0));
    peak_ = sizeOfCharge(qMax);
    expectedTotal_ = QTotCode(coder).size.token(qMax) - 8;
    shape_ = (flags_.split() & 40) + clamped(peak_ >> 10, 3, 6) * 10;
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<loosePadFraction>, Coder& coder) const {
    const V atEdge = 81 + ((now_.pad > 32) & 2) + (now_.pad & 1) + ((sigmaPad_ < int{kNarrowWidth}) & 4);
    return {select(flags_.edge(), atEdge, fractionContext(sigmaPad_)), wantedPad(coder) & 63};
  }
  TPCZIP_LANE_FUNCTION void take(Of<loosePadFraction>, Coder& coder, const V& fraction) {
    const V pad = now_.pad << 6 | (fraction & 63);
    coder.set(padWord, pad - (pad_ & steps(coder)));
    pad_ = pad;
  }

  /// A wide cluster may lie anywhere in its bin, but not before the one that it follows there.
  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseTimeFraction>, Coder& coder) const {
    return {select(isRelative(), 81 + (time_.low >> 3 & 7), fractionContext(sigmaTime_)),
            (wantedTime(coder).low - (isRelative() & time_.low)) & 63};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseTimeFraction>, Coder& coder, const V& symbol) {
    const V fraction = (symbol + (isRelative() & time_.low)) & 63;
    const Wide<V> time =
        Coder::kDecodes ? binBefore() + Wide<V>{(step_.low & ~63) | fraction, step_.high} : wantedTime(coder);
    const Wide<V> stored = time - (time_ & steps(coder));
    coder.set(timeLowWord, stored.low);
    coder.set(timeHighAndFlagsWord, (stored.high & 0xFF) | flags_.all << 8);
    time_ = time;
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<looseQTot>, Coder& coder) const {
    const V level = predict<Prediction::looseRatio>(
        coder, V(-1), sizeOfCharge(coder[qTotWord]) - peak_, flags_.feature(0), flags_.feature(1), flags_.feature(3),
        sizeOfWidth(sigmaPad_), sizeOfWidth(sigmaTime_), offCentre(pad_), offCentre(time_.low));
    return {(clamped((peak_ + 512) >> 10, 3, 6) - 3) * 20 + level, QTotCode(coder).symbol(coder, expectedTotal_)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<looseQTot>, Coder& coder, const V& symbol) const {
    QTotCode(coder).template finish<looseQTot>(coder, symbol, expectedTotal_);
  }

 private:
  static constexpr int kNoStep = 70;
  static constexpr int kPadEscape = 255;

  struct Neighbour {
    V pad = 0, bins = 0, kind = 0;
  };

  TPCZIP_LANE_FUNCTION static V follows(const Coder& coder) { return signedShift(coder.known(), 15); }
  TPCZIP_LANE_FUNCTION static V pads(const Coder& coder) {
    return (coder.known() & 0xFF) + UnattachedStream::kFewestPads;
  }
  TPCZIP_LANE_FUNCTION static V steps(const Coder& coder) { return coder.parameters().differences ? -1 : 0; }

  [[nodiscard]] TPCZIP_LANE_FUNCTION Wide<V> binBefore() const { return {time_.low & ~63, time_.high}; }
  TPCZIP_LANE_FUNCTION V wantedPad(const Coder& coder) const { return coder[padWord] + (pad_ & steps(coder)); }
  TPCZIP_LANE_FUNCTION Wide<V> wantedTime(const Coder& coder) const {
    return Wide<V>{coder[timeLowWord], coder[timeHighAndFlagsWord]} + (time_ & steps(coder));
  }
  TPCZIP_LANE_FUNCTION Wide<V> wantedStep(const Coder& coder) const { return wantedTime(coder) - binBefore(); }
  TPCZIP_LANE_FUNCTION NumberCode<V> wantedBins(const Coder& coder) const {
    const Wide<V> ahead = wantedStep(coder) ^ bitAt(wantedStep(coder).high, 7);
    return {Wide<V>{ahead.low, ahead.high & 0x7F} >> 6};
  }

  TPCZIP_LANE_FUNCTION V padOrigin(const Coder& coder) const { return lesser(pad_ >> 6, pads(coder) - 1); }
  TPCZIP_LANE_FUNCTION static V around(const Coder& coder, const V& pad) {
    return pad + ((pad < 0) & pads(coder)) - ((pad > pads(coder) - 1) & pads(coder));
  }

  TPCZIP_LANE_FUNCTION static V classOf(const V& width, int least) {
    return clamped(signedShift(width - least, 2), 0, 4) - (width > 0);
  }
  TPCZIP_LANE_FUNCTION static V offCentre(const V& position) {
    return lesser(position & 63, 64 - (position & 63)) << 8;
  }
  [[nodiscard]] TPCZIP_LANE_FUNCTION V isRelative() const { return (now_.bins == 0) & (sigmaTime_ > 17); }

  /// A narrow cluster lies on or near the centre of its pad or bin, and its width tells how near.
  [[nodiscard]] TPCZIP_LANE_FUNCTION V fractionContext(const V& width) const {
    return (width > 0) & (shape_ + clamped(logarithm(width) >> 8, 13, 22) - 42);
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
