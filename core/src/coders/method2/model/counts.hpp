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
    coder.set(0, count.low);
    coder.set(1, count.high);
  }

 private:
  TPCZIP_LANE_FUNCTION NumberCode<V> error(const Coder& coder) const {
    return {(Wide<V>{coder[0], coder[1]} - mean_).folded(32)};
  }

  Wide<V> mean_{0, 0};
};

/// The tracks come in the order of their sectors and times. The row where one starts tells something of the rest.
template <class Coder>
class TrackModel {
 public:
  using V = typename Coder::V;

  TPCZIP_LANE_FUNCTION static void start(Coder& /*coder*/, const TrackStream& /*stream*/, const Block& /*block*/) {}

  TPCZIP_LANE_FUNCTION static Request<V> ask(Of<trackRow>, Coder& coder) { return {0, coder[Words::qPtAndRow] >> 8}; }
  TPCZIP_LANE_FUNCTION void take(Of<trackRow>, Coder& /*coder*/, const V& row) { row_ = row; }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackQPt>, Coder& coder) const {
    return {region(), coder[Words::qPtAndRow] & 0xFF};
  }
  TPCZIP_LANE_FUNCTION void take(Of<trackQPt>, Coder& coder, const V& qPt) const {
    coder.set(Words::qPtAndRow, qPt | row_ << 8);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackSector>, Coder& coder) const {
    return {0, ((coder[Words::timeHighAndSector] >> 8) - sector_) & 0xFF};
  }
  TPCZIP_LANE_FUNCTION void take(Of<trackSector>, Coder& /*coder*/, const V& step) { sector_ = sector_ + step; }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackTime>, Coder& coder) const { return {0, timeStep(coder).token()}; }
  TPCZIP_LANE_FUNCTION void take(Of<trackTime>, Coder& coder, const V& token) {
    time_ = time_ + timeStep(coder).template finish<trackTime>(coder, token);
    coder.set(Words::timeLow, time_.low);
    coder.set(Words::timeHighAndSector, (time_.high & 0xFF) | sector_ << 8);
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackPad>, Coder& coder) const { return {region(), coder[Words::pad] >> 8}; }
  TPCZIP_LANE_FUNCTION static void take(Of<trackPad>, Coder& coder, const V& high) {
    coder.set(Words::pad, high << 8 | coder.template bits<trackPad>(8, coder[Words::pad]));
  }

  TPCZIP_LANE_FUNCTION Request<V> ask(Of<trackLength>, Coder& coder) const {
    return {region(), select(isBelow(coder[Words::length], kLong), coder[Words::length], kLong)};
  }
  TPCZIP_LANE_FUNCTION static void take(Of<trackLength>, Coder& coder, const V& token) {
    coder.set(Words::length,
              token + coder.template bits<trackLength>((token == kLong) & 16, coder[Words::length] - kLong));
  }

 private:
  using Words = TrackStream::Word;
  static constexpr int kLong = 255;

  [[nodiscard]] TPCZIP_LANE_FUNCTION V region() const { return lesser(row_ >> 4, 9); }

  TPCZIP_LANE_FUNCTION NumberCode<V> timeStep(const Coder& coder) const {
    const Wide<V> step = Wide<V>{coder[Words::timeLow], coder[Words::timeHighAndSector]} - time_;
    return {{step.low, step.high & 0xFF}};
  }

  Wide<V> time_{0, 0};
  V sector_ = 0;
  V row_ = 0;
};

}  // namespace tpczip::detail::ans::method2
