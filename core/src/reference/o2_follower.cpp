#include <cmath>

#include "reference/followers.hpp"
#include "tpczip/internal/exact_float.hpp"
#include "tpczip/internal/geometry.hpp"

// It has the short symbols of the formulas: capitals for the guide's place, and u and v for its momentum.
namespace tpczip::detail::reference {
namespace {

constexpr float kS = 0.999F;
constexpr float kEpsilon = 1 - kS;
constexpr float kTiny = 0.0001F;

float sqrt(float value) { return __builtin_sqrtf(value); }
float abs(float value) { return __builtin_fabsf(value); }
float ln(float value) { return static_cast<float>(std::log(static_cast<double>(value))); }
float series(float c, float h2) { return c + c * h2 * (1.0F / 6 + 3.0F / 40 * h2); }

std::uint32_t round64(float value) {
  if (value >= 0x1p41F) return 0;
  return static_cast<std::uint64_t>(std::floor(64 * static_cast<double>(value) + 0.5)) % (1U << 24);
}

struct Place {
  Place(std::uint32_t sector, std::uint32_t rowIndex)
      : frame(static_cast<int>(sector % 18)),
        row(rowIndex),
        pads(geometry::kPadCount.at(rowIndex)),
        side(sector < 18 ? 1.0F : -1.0F),
        x(static_cast<float>(geometry::kRowX.at(rowIndex) / 1e4)),
        w(static_cast<float>(geometry::kPadWidth.at(rowIndex) / 1e4)) {}

  [[nodiscard]] float y(std::uint32_t pad) const {
    return side * ((static_cast<float>(pad) / 64 - static_cast<float>(pads) / 2) * w);
  }
  [[nodiscard]] float z(std::uint32_t time) const {
    return side * (250 - static_cast<float>(time) / 64 * (250.0F / 512));
  }

  int frame;
  std::uint32_t row, pads;
  float side, x, w;
};

/// Each function that can fail gives false if it does.
class O2Filter {
 public:
  O2Filter(const FrameHeader& header, int qPtA, const Place& at, const Cluster& first)
      : fused_(header.trackModel == kTrackModelO2Angles2026),
        b_(header.solenoidBz * 0.000299792458F),
        f_(at.frame),
        z0_(at.z(first.time)),
        X_(at.x),
        Y_(at.y(first.pad)),
        y_(Y_),
        rho_(static_cast<float>(qPtA - 127) * (20.0F / 127)) {
    if (rho_ < 0) q_ = -1;
    const float a = abs(rho_) < kTiny ? kTiny : abs(rho_);
    u_ = p_ = 1 / a;
    k_ = q_ * a;
    setGas(a > 20 ? 20 : a);
  }

  bool absorb(const Place& at, std::uint32_t pad, std::uint32_t time) {
    constexpr float kErrors[3][5] = {
        {0x1.5607a2p-5F, 0x1.8979aep-13F, 0x1.cddb1p-5F, 0x1.e873a8p-5F, 0x1.69ebbcp-14F},
        {0x1.53bc9p-4F, 0x1.aa5568p-13F, 0x1.172886p-4F, 0x1.f5d19ap-5F, 0x1.2fa352p-14F},
        {0x1.635888p-4F, 0x1.b9f09ap-13F, 0x1.1b6024p-3F, 0x1.0db528p-4F, 0x1.b2b22ep-14F}};
    const float* e = kErrors[at.row < 63 ? 0 : at.row < 97 ? 1 : 2];
    const float zeta = at.z(time) - z0_;
    const float d = abs(250 - 0.275F - abs(zeta));
    const float a = sn_ * sn_ > 0.95F * 0.95F ? 0.95F * 0.95F : sn_ * sn_;
    const float ey = e[0] + e[1] * d + e[2] * (a * (1 / (1 - a)));
    const float ez = e[3] + e[4] * d;
    if (m_ == 0) {
      yy_ = ey * ey;
      zz_ = ez * ez;
    } else if (!update(at.y(pad), zeta, yy_ + ey * ey, zz_ + ez * ez)) {
      return false;
    }
    ++m_;
    return true;
  }

  void turn() {
    const float c = -2 * q_ * u_ / b_;
    const float e = series(c, cs_ * cs_);
    Y_ += 2 * c;
    Z_ += 0 * e;
    v_ = -v_;
    q_ = -q_;
    derive();
    ys_ = -ys_;
    yr_ = -yr_;
    zt_ = -zt_;
    l_ = abs(e * (p_ * (1 / p_)));
    lose();
  }

  bool move(const Place& to) {
    limit();
    return (to.frame == f_ || rotate(to.frame)) && (X_ == to.x || advance(to.x));
  }

  [[nodiscard]] std::uint32_t predictPad(const Place& at) const {
    const float pad = at.side * y_ / at.w + static_cast<float>(at.pads) / 2;
    if (!(pad < 138)) return round64(138);
    return pad > 0 ? round64(pad) : 0;
  }

  [[nodiscard]] std::uint32_t predictTime(const Place& at) const {
    const float time = (250 - at.side * (z_ + z0_)) * (1 / (250.0F / 512));
    return time > 0 ? round64(time) : 0;
  }

 private:
  void setGas(float a) {
    const float a2 = a * a < kTiny ? kTiny : a * a;
    const float m2 = 0.13957F * 0.13957F;
    const float p2 = 1 / a2;
    const float e = sqrt(p2 + m2);
    const float g = p2 / m2;
    float i = 0;
    if (g < 0.999F) {
      const float big = g / (1 - g);
      const float l = 0.5F * ln(big);
      i = 0.000153F / g * (big > 12.25F ? ln(20790) + (l - g) : ln(5940) + l + (l - g)) * 0.001025F;
    }
    const float o = 0.07F * (e / p2) * a;
    theta_ = 14.1F * 14.1F / 1000000 / (1 / (1 + m2 * a2) * p2) * (1 / 28811.7F);
    lambda_ = e / p2 * i;
    omega_ = o * o * i;
    lMax_ = 0.3F * e / (i < 1e-8F ? 1e-8F : i);
  }

  void limit() {
    if (sigma_ > kS) sigma_ = kS;
    if (sigma_ < -kS) sigma_ = -kS;
  }

  void derive() {
    const float a = abs(u_) < kTiny ? kTiny : u_;
    p_ = sqrt(a * a + v_ * v_);
    sn_ = v_ * (1 / p_);
    cs_ = a * (1 / p_);
    sc_ = p_ / a;
    k_ = q_ * (1 / p_);
  }

  bool arc(float xe) {
    const float qb = q_ * b_;
    const float p2 = u_ * u_ + v_ * v_;
    const float d = xe - X_;
    const float ve = v_ - d * qb;
    if (u_ < kEpsilon || p2 - ve * ve < kEpsilon * kEpsilon) return false;
    const float ue = sqrt(p2 - ve * ve);
    const float i = 1 / sqrt(p2);
    const float t = (v_ + ve) / (u_ + ue);
    const float c = d * sqrt(1 + t * t);
    const float h = 0.5F * c * qb * i;
    X_ = xe;
    Y_ += d * t;
    u_ = ue;
    v_ = ve;
    derive();
    path_ = i * series(c, h * h) * p_;
    return !(abs(sn_) >= kS);
  }

  void lose() {
    if (!(l_ < lMax_)) l_ = 0;
    const float c = 1 + lambda_ * l_;
    for (float* value : {&u_, &v_, &p_}) *value *= 1 / c;
    for (float* value : {&k_, &rho_, &yr_, &sr_}) *value *= c;
    rr_ = rr_ * c * c + l_ * omega_;
  }

  [[nodiscard]] float ofAngle(double (*function)(double), int frame) const {
    const auto j = static_cast<float>(frame < 9 ? frame : frame - 18);
    // In double precision this product and sum are exact, so rounding them once is a fused multiply-add.
    const auto fused = static_cast<float>(static_cast<double>(0.174533F) + static_cast<double>(0.349066F) * j);
    return static_cast<float>(function(fused_ ? fused : 0.174533F + 0.349066F * j));
  }

  bool rotate(int frame) {
    const float c = ofAngle(::cos, frame) * ofAngle(::cos, f_) + ofAngle(::sin, frame) * ofAngle(::sin, f_);
    const float s = ofAngle(::sin, frame) * ofAngle(::cos, f_) - ofAngle(::cos, frame) * ofAngle(::sin, f_);
    f_ = frame;
    const float ur = u_ * c + v_ * s;
    const float vr = v_ * c - u_ * s;
    if (abs(sigma_) >= kS || abs(u_) < kEpsilon || abs(vr) > kS * p_) return false;
    const float r = ur / u_;
    const float xe = X_ * c + y_ * s;
    const float xr = X_ * c + Y_ * s;
    y_ = y_ * c - X_ * s;
    sigma_ = sigma_ * c - sqrt(1 - sigma_ * sigma_) * s;
    Y_ = Y_ * c - X_ * s;
    X_ = xr;
    u_ = ur;
    v_ = vr;
    if (!arc(xe)) return false;
    const float dy = yy_ * c * s;
    const float ds = ys_ * r * s;
    const float dr = yr_ * s;
    const float dx = yy_ * s * s;
    const float jy = -v_ / u_;
    const float js = k_ * b_;
    yy_ = yy_ * (c * c) + jy * (dy + (dy + dx * jy));
    ys_ = ys_ * c * r + (ds * jy + (dy + dx * jy) * js);
    ss_ = ss_ * (r * r) + js * (ds + (ds + dx * js));
    yr_ = yr_ * c + dr * jy;
    sr_ = sr_ * r + dr * js;
    return true;
  }

  bool advance(float x) {
    const O2Filter old = *this;
    const float d = x - X_;
    const float dSigma = sigma_ - sn_;
    const float dRho = rho_ - k_;
    const float phi = -k_ * b_ * d;
    if (!arc(x)) return false;
    const float i = 1 / (old.cs_ + cs_);
    const float h = d * i * sc_ * (1 + old.cs_ * cs_ + old.sn_ * sn_);
    const float jys = old.sc_ * h;
    const float jyr = -b_ * (d * i) * h;
    const float jsr = -d * b_;
    y_ = Y_ + (old.y_ - old.Y_) + jys * dSigma + jyr * dRho;
    z_ = Z_ + (old.z_ - old.Z_) + path_ * tau_;
    sigma_ = sn_ + dSigma + jsr * dRho;
    rho_ = k_ + dRho;
    if (m_ >= 10 && abs(sigma_) > kS) return false;
    sr_ += jsr * rr_;
    yr_ = yr_ + jys * old.sr_ + jyr * rr_;
    zt_ += path_ * tt_;
    if (m_ <= 2) {
      const float a = ys_ + jyr * old.sr_;
      yy_ += jys * (jys * ss_) + jyr * (jyr * rr_) + 2 * (jys * a + jyr * old.yr_);
      ys_ = a + jys * ss_ + jsr * yr_;
      ss_ += jsr * (old.sr_ + sr_);
      zz_ += path_ * (old.zt_ + zt_);
    } else {
      const float t = (old.sn_ + sn_) * i;
      if (1 - 0.25F * phi * phi * (1 + t * t) < 1e-8F) return false;
      const float a = ss_ + jsr * old.sr_;
      yy_ = yy_ + jys * ys_ + jyr * old.yr_ + jys * (ys_ + jys * ss_ + jyr * old.sr_) + jyr * yr_;
      ys_ = ys_ + jsr * old.yr_ + jys * a + jyr * sr_;
      ss_ = a + jsr * sr_;
      zz_ = zz_ + path_ * old.zt_ + path_ * zt_;
    }
    l_ = abs(path_);
    lose();
    ss_ += l_ * theta_ * cs_ * cs_;
    tt_ += l_ * theta_;
    return true;
  }

  bool update(float ym, float zeta, float ty, float tz) {
    limit();
    if (m_ > 2 && abs(ty * tz) < 1e-10F) return false;
    const float wy = m_ <= 2 ? 1 / ty : tz * (1 / (ty * tz));
    const float wz = m_ <= 2 ? 1 / tz : ty * (1 / (ty * tz));
    const float gy = yy_ * wy;
    const float gs = ys_ * wy;
    const float gr = yr_ * wy;
    const float gz = zz_ * wz;
    const float gt = zt_ * wz;
    sigma_ += gs * (ym - y_);
    rho_ += gr * (ym - y_);
    y_ += gy * (ym - y_);
    tau_ += gt * (zeta - z_);
    z_ += gz * (zeta - z_);
    rr_ -= gr * yr_;
    sr_ -= gr * ys_;
    ss_ -= gs * ys_;
    yr_ -= m_ == 1 ? gy * yr_ : gr * yy_;
    ys_ -= gs * yy_;
    yy_ -= gy * yy_;
    tt_ -= gt * zt_;
    zt_ -= gt * zz_;
    zz_ -= gz * zz_;
    return true;
  }

  bool fused_;
  float b_;
  int f_;
  int m_ = 0;
  float z0_;
  float X_, Y_, Z_ = 0, u_ = 0, v_ = 0, q_ = 1;
  float p_ = 0, sn_ = 0, cs_ = 1, sc_ = 1, k_ = 0;
  float y_, z_ = 0, sigma_ = 0, tau_ = 0, rho_;
  // The covariance, with s for sigma, r for rho and t for tau.
  float yy_ = 100, ys_ = 0, ss_ = 1, yr_ = 0, sr_ = 0, rr_ = 10, zz_ = 100, zt_ = 0, tt_ = 10;
  float lambda_ = 0, omega_ = 0, theta_ = 0, lMax_ = 0, path_ = 0, l_ = 0;
};

/// True if that moves the cluster.
bool clampInto(const FrameHeader& header, const Place& at, Cluster& cluster) {
  if (header.trackModel == kTrackModelO2NoClamps) return false;
  const std::uint32_t pad = cluster.pad;
  const std::uint32_t time = cluster.time;
  if (pad >= 64 * at.pads) cluster.pad = static_cast<std::uint16_t>(pad >= 53567 ? 0 : 64 * at.pads - 1);
  const std::int64_t last = 64 * (std::int64_t{header.maxTimeBin} + 1) - 1;
  if (header.maxTimeBin > 0 && time >= last) cluster.time = time >= 16232447 ? 0 : static_cast<std::uint32_t>(last);
  return cluster.pad != pad || cluster.time != time;
}

}  // namespace

std::uint64_t locateAsO2(const HostCompressedFrame& in, std::uint32_t track, std::uint32_t residual,
                         std::vector<Cluster>& clusters) {
  const StandardFloatMode mode;
  Place place(clusters[0].sector, clusters[0].row);
  O2Filter filter(in.header, in.qPtA(track), place, clusters[0]);
  std::uint64_t clamped = 0;
  std::size_t kept = 1;
  for (; kept < clusters.size(); ++kept, ++residual) {
    if (!filter.absorb(place, clusters[kept - 1].pad, clusters[kept - 1].time)) break;
    Cluster& cluster = clusters[kept];
    place = Place(cluster.sector, cluster.row);
    if (in.sliceLegDiffA(residual) >= kSectors) filter.turn();
    if (!filter.move(place)) break;
    cluster.pad = static_cast<std::uint16_t>(filter.predictPad(place) + in.padResA(residual));
    cluster.time = (filter.predictTime(place) + in.timeResA(residual)) % (1U << 24);
    if (clampInto(in.header, place, cluster)) ++clamped;
  }
  clusters.resize(kept);
  return clamped;
}

}  // namespace tpczip::detail::reference
