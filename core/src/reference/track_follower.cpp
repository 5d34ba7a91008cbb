#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "reference/followers.hpp"
#include "tpczip/internal/geometry.hpp"

namespace tpczip::detail::reference {
namespace {

using Int = std::int64_t;

Int round(Int a, int n) { return (a + (Int{1} << (n - 1))) >> n; }
Int limit(Int a, Int m) { return std::clamp(a, -m, m); }
Int wrap(Int a) { return static_cast<std::int32_t>(a); }

Int rowConstantX(std::uint32_t row) { return (Int{geometry::kRowX.at(row)} * 128 + 5000) / 10000; }
Int rowConstantW(std::uint32_t row) { return (Int{geometry::kPadWidth.at(row)} * 16384 + 5000) / 10000; }
Int rowConstantN(std::uint32_t row) { return Int{geometry::kPadCount.at(row)} * 32; }
Int rowConstantV(std::uint32_t row) { return (20480000 + geometry::kPadWidth.at(row) / 2) / geometry::kPadWidth[row]; }

Int rowConstantP(std::uint32_t row) {
  if (row <= 62) return 341;
  if (row <= 96) return 256;
  return row <= 126 ? 213 : 171;
}

Int yOfPad(const Cluster& cluster) {
  return round((cluster.pad - rowConstantN(cluster.row)) * rowConstantW(cluster.row), 8);
}

Int centredIfNarrow(Int prediction, std::uint8_t sigma) { return sigma < 15 ? round(prediction, 6) * 64 : prediction; }

/// Line by line as docs/specs/track-model.md states it, with its names and in 64 bits throughout.
class TrackFollower {
 public:
  TrackFollower(float solenoidBz, std::uint8_t qPtA, const Cluster& first)
      : previous_(first), x_(rowConstantX(first.row)), y_(yOfPad(first)), t_(wrap(Int{first.time} * 256)) {
    const Int field = std::llround(std::clamp(static_cast<double>(solenoidBz) * 1000, -20000.0, 20000.0));
    const Int q = qPtA - 127;
    k_ = limit(round(-field * q * 3244, 16), 32767);
    if (first.sector >= 18) k_ = -k_;
    u_ = limit(y_ * 512 / x_ + round(k_ * x_, 14), 49152);
    aMin_ = std::min<Int>(448 + 15 * std::abs(q), 2400);
  }

  /// Gives `cluster`, whose other fields are set, its pad and time, and takes it in.
  void locate(Cluster& cluster, std::uint16_t padResidual, std::uint32_t timeResidual) {
    if (cluster.sector != previous_.sector) turn(cluster.sector);
    const Int dx = advance(cluster.row);
    const Int pad = round(y_ * rowConstantV(cluster.row), 17) + rowConstantN(cluster.row);
    const Int time = round(t_, 8);
    cluster.pad = static_cast<std::uint16_t>(centredIfNarrow(pad, cluster.sigmaPad) + padResidual);
    cluster.time = static_cast<std::uint32_t>((centredIfNarrow(time, cluster.sigmaTime) + timeResidual) & 0xFFFFFF);
    correct(cluster, dx);
    previous_ = cluster;
  }

 private:
  void turn(Int sector) {
    if ((sector < 18) != (previous_.sector < 18)) {
      y_ = -y_;
      u_ = -u_;
      k_ = -k_;
      v_ = -v_;
    }
    Int d = (sector % 18 - previous_.sector % 18 + 27) % 18 - 9;
    if (sector >= 18) d = -d;
    if (d == 0) return;
    const Int c = 15396;
    const Int s = d > 0 ? 5604 : -5604;
    const Int x = x_;
    const Int y = limit(y_, 262143);
    x_ = round(x * 32 * c + y * s, 19);
    y_ = round(y * c - x * 32 * s, 14);
    const Int e = std::max<Int>(c + round(u_ * s, 14), 4096);
    u_ = limit((u_ * c - s * 16384) / e, 49152);
    v_ = limit(v_ * 16384 / e, 65535);
  }

  /// Gives dx.
  Int advance(std::uint32_t row) {
    const Int dx = rowConstantX(row) - x_;
    x_ += dx;
    const Int w = u_ >> 4;
    const Int ww = (w * w) >> 10;
    const Int g = round(limit(round(k_ * dx, 13), 16384) * (1024 + ((ww * 13) >> 5)), 10);
    const Int du = limit(round(g * (1024 + ww), 10), 16384);
    const Int dv = round(v_ * limit(round(w * g, 12), 2048), 12);
    y_ = limit(y_ + round((u_ + (du >> 1)) * (dx >> 1), 8), 262143);
    t_ = wrap(t_ + round((v_ + (dv >> 1)) * (dx >> 1), 2));
    u_ += du;
    v_ += dv;
    return dx;
  }

  void correct(const Cluster& cluster, Int dx) {
    const Int gap = std::abs(cluster.row - previous_.row);
    const Int a = std::min<Int>(a_ + 48 * std::max<Int>(gap - 1, 0), 4096);
    const Int aa = (a * a) >> 12;
    Int b = (aa * (1344 + ((aa * 1408) >> 12))) >> 12;
    b = (std::min<Int>(b, 2688 >> std::min<Int>(gap >> 1, 5)) * rowConstantP(cluster.row)) >> 8;
    const Int f = (cluster.flags & 3) != 0 ? 1920 + (a >> 1) : 4096;
    b = (b * f) >> 12;
    if (dx < 0) b = -b;
    const Int m = 4096 - ((a * f) >> 12);
    const Int y = yOfPad(cluster);
    const Int t = Int{cluster.time} * 256;
    const Int ry = limit(y - y_, 131071);
    const Int rt = limit(wrap(t - t_) >> 4, 131071);
    y_ = y - round(m * ry, 12);
    u_ = limit(u_ + round(b * ry, 10), 49152);
    t_ = wrap(t - round(m * rt, 8));
    v_ = limit(v_ + round(b * rt, 12), 65535);
    a_ = std::max(a - ((aa * 9) >> 6), aMin_);
  }

  Cluster previous_;
  Int x_, y_, t_;
  Int u_ = 0, k_ = 0, v_ = -1500, a_ = 4096, aMin_ = 0;
};

}  // namespace

void locateOnHelix(const HostCompressedFrame& in, std::uint32_t track, std::uint32_t residual,
                   std::vector<Cluster>& clusters) {
  TrackFollower follower(in.header.solenoidBz, in.qPtA(track), clusters.front());
  for (std::size_t i = 1; i < clusters.size(); ++i, ++residual)
    follower.locate(clusters[i], in.padResA(residual), in.timeResA(residual));
}

}  // namespace tpczip::detail::reference
