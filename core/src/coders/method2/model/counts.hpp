#pragma once

#include "coders/method2/model/numbers.hpp"
#include "coders/method2/streams.hpp"

namespace tpczip::detail::ans::method2 {

/// Each row's count, against the running mean of the rows before.
template <class Coder>
class RowModel {
 public:
  using V = typename Coder::V;

  TPCZIP_LANE_FUNCTION static void start(Coder& /*coder*/, const RowStream& /*stream*/, const Block& /*block*/) {}

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<rowCount>, Coder& coder) const { return {0, error(coder).token()}; }
  TPCZIP_LANE_FUNCTION void take(Of<rowCount>, Coder& coder, const V& token) {
    const Wide<V> count = mean_ + error(coder).template finish<rowCount>(coder, token).unfolded();
    mean_ = (mean_ + count + Wide<V>{1, 0}) >> 1;
    coder.set(Words::low, count.low);
    coder.set(Words::high, count.high);
  }

 private:
  using Words = RowStream::Word;

  TPCZIP_LANE_FUNCTION NumberCode<V> error(const Coder& coder) const {
    return {(Wide<V>{coder[Words::low], coder[Words::high]} - mean_).folded(2 * kWordBits)};
  }

  Wide<V> mean_{0, 0};
};

/// The tracks come in the order of their sectors and times. The row where one starts tells something of the rest.
template <class Coder>
class TrackModel {
 public:
  using V = typename Coder::V;

  TPCZIP_LANE_FUNCTION static void start(Coder& /*coder*/, const TrackStream& /*stream*/, const Block& /*block*/) {}

  TPCZIP_LANE_FUNCTION static Request<V> ask(Of<trackRow>, Coder& coder) {
    return {0, highByte(coder[Words::qPtAndRow])};
  }
  TPCZIP_LANE_FUNCTION void take(Of<trackRow>, Coder& /*coder*/, const V& row) { row_ = row; }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackQPt>, Coder& coder) const {
    return {region(), lowByte(coder[Words::qPtAndRow])};
  }
  TPCZIP_LANE_FUNCTION void take(Of<trackQPt>, Coder& coder, const V& qPt) const {
    coder.set(Words::qPtAndRow, ofBytes(qPt, row_));
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackSector>, Coder& coder) const {
    return {0, lowByte(highByte(coder[Words::timeHighAndSector]) - sector_)};
  }
  TPCZIP_LANE_FUNCTION void take(Of<trackSector>, Coder& /*coder*/, const V& step) { sector_ = sector_ + step; }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackTime>, Coder& coder) const { return {0, timeStep(coder).token()}; }
  TPCZIP_LANE_FUNCTION void take(Of<trackTime>, Coder& coder, const V& token) {
    time_ = time_ + timeStep(coder).template finish<trackTime>(coder, token);
    coder.set(Words::timeLow, time_.low);
    coder.set(Words::timeHighAndSector, ofBytes(lowByte(time_.high), sector_));
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackPad>, Coder& coder) const {
    return {region(), highByte(coder[Words::pad])};
  }
  TPCZIP_LANE_FUNCTION static void take(Of<trackPad>, Coder& coder, const V& high) {
    coder.set(Words::pad, ofBytes(coder.template bits<trackPad>(kByteBits, coder[Words::pad]), high));
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackLength>, Coder& coder) const {
    return {region(), select(isBelow(coder[Words::length], kLong), coder[Words::length], kLong)};
  }
  TPCZIP_LANE_FUNCTION static void take(Of<trackLength>, Coder& coder, const V& token) {
    coder.set(Words::length,
              token + coder.template bits<trackLength>((token == kLong) & kWordBits, coder[Words::length] - kLong));
  }

 private:
  using Words = TrackStream::Word;
  static constexpr int kLong = kLastToken;
  static constexpr int kRegionBits = 4;  ///< A region has 16 rows.

  [[nodiscard]] TPCZIP_LANE_FUNCTION V region() const { return lesser(row_ >> kRegionBits, kContextsOf<trackQPt> - 1); }

  TPCZIP_LANE_FUNCTION NumberCode<V> timeStep(const Coder& coder) const {
    const Wide<V> step = Wide<V>{coder[Words::timeLow], coder[Words::timeHighAndSector]} - time_;
    return {{step.low, lowByte(step.high)}};
  }

  Wide<V> time_{0, 0};
  V sector_ = 0;
  V row_ = 0;
};

}  // namespace tpczip::detail::ans::method2
