#pragma once

#include <concepts>

#include "models/track_model.hpp"
#include "tpczip/internal/exact_float.hpp"

// The Kalman filter of O2's track model, as docs/specs/o2-model.md describes it. Stored files depend on the order of
// every operation here. Choices are selections, not branches, so that tracks can run in vector lanes; a track that has
// failed goes on with numbers that mean nothing.
namespace tpczip::detail::model::o2 {

inline constexpr float kMostSine = 0.999F;
inline constexpr float kLeastForward = 0x1.0624p-10F;
inline constexpr float kLeastForwardSquared = 0x1.0c6db6p-20F;
inline constexpr float kLeastMomentum = 0.0001F;
inline constexpr float kQPtStep = 0x1.42850ap-3F;

/// What the gas does to a pion of some momentum, for each centimetre.
struct Gas {
  float loss, lossSpread, scattering, longestPath;
};

/// A sector's direction.
struct Angle {
  float sin, cos;
};

/// The guide is a helix that no cluster corrects. The estimate (y, z, sine, dip, qPt) is linearised about it.
// clang-format off
#define TPCZIP_O2_STATE(X)                                                                               \
  X(Real, guideX) X(Real, guideY) X(Real, guideZ) X(Real, px) X(Real, py) X(Real, charge)                \
  X(Real, pt) X(Real, guideSin) X(Real, guideCos) X(Real, guideSec) X(Real, guideQPt)                    \
  X(Real, y) X(Real, z) X(Real, sine) X(Real, dip) X(Real, qPt) X(Real, firstZ)                          \
  X(Real, cYY) X(Real, cYS) X(Real, cSS) X(Real, cYQ) X(Real, cSQ) X(Real, cQQ)                          \
  X(Real, cZZ) X(Real, cZD) X(Real, cDD)                                                                 \
  X(Real, loss) X(Real, lossSpread) X(Real, scattering) X(Real, longestPath)                             \
  X(I32, absorbed) X(U32, failed) X(U32, place)
// clang-format on

template <template <class> class Cell>
struct Members {
#define TPCZIP_MEMBER(Type, name) Cell<Type> name;
  TPCZIP_O2_STATE(TPCZIP_MEMBER)
#undef TPCZIP_MEMBER
};
using State = Members<Single>;

KOKKOS_FORCEINLINE_FUNCTION Real choose(bool first, Real a, Real b) { return first ? a : b; }
template <std::integral T>
KOKKOS_FORCEINLINE_FUNCTION T choose(bool first, T a, T b) {
  return first ? a : b;
}

KOKKOS_FORCEINLINE_FUNCTION void failIf(State& s, bool holds) { s.failed |= holds ? 1U : 0U; }

KOKKOS_FORCEINLINE_FUNCTION void limitSine(State& s) {
  s.sine = choose(s.sine > kMostSine, kMostSine, s.sine);
  s.sine = choose(s.sine < -kMostSine, -kMostSine, s.sine);
}

/// Renews what follows from the guide's momentum. In between, the old values are kept on purpose.
KOKKOS_FORCEINLINE_FUNCTION void derive(State& s) {
  const Real forward = choose(magnitude(s.px) < kLeastMomentum, kLeastMomentum, s.px);
  s.pt = squareRoot(forward * forward + s.py * s.py);
  const Real inverse = 1.0F / s.pt;
  s.guideSin = s.py * inverse;
  s.guideCos = forward * inverse;
  s.guideSec = s.pt / forward;
  s.guideQPt = s.charge * inverse;
}

/// An arc's length from its chord, by the series of the arc sine.
KOKKOS_FORCEINLINE_FUNCTION Real arcOf(Real chord, Real sineSquared) {
  return chord + chord * sineSquared * (0x1.555556p-3F + 0x1.333334p-4F * sineSquared);
}

/// Carries the guide along its circle to `x`, and gives the signed length of the way.
KOKKOS_FORCEINLINE_FUNCTION Real moveGuide(State& s, Real field, Real x) {
  const Real bend = s.charge * field;
  const Real ptSquared = s.px * s.px + s.py * s.py;
  const Real dx = x - s.guideX;
  const Real py = s.py - dx * bend;
  const Real pxSquared = ptSquared - py * py;
  failIf(s, s.px < kLeastForward);
  failIf(s, pxSquared < kLeastForwardSquared);
  const Real px = squareRoot(pxSquared);
  const Real inverse = 1.0F / squareRoot(ptSquared);
  const Real slope = (s.py + py) / (s.px + px);
  const Real chord = dx * squareRoot(1.0F + slope * slope);
  const Real halfSine = 0.5F * chord * bend * inverse;
  const Real wayOverPt = inverse * arcOf(chord, halfSine * halfSine);
  s.guideX = x;
  s.guideY = s.guideY + dx * slope;
  s.px = px;
  s.py = py;
  derive(s);
  failIf(s, magnitude(s.guideSin) >= kMostSine);
  return wayOverPt * s.pt;
}

/// Gives the way that was counted, which is 0 if it is too long.
KOKKOS_FORCEINLINE_FUNCTION Real loseEnergy(State& s, Real length) {
  const Real way = choose(length < s.longestPath, length, 0.0F);
  const Real growth = 1.0F + s.loss * way;
  const Real shrink = 1.0F / growth;
  s.px = s.px * shrink;
  s.py = s.py * shrink;
  s.pt = s.pt * shrink;
  s.guideQPt = s.guideQPt * growth;
  s.qPt = s.qPt * growth;
  s.cYQ = s.cYQ * growth;
  s.cSQ = s.cSQ * growth;
  s.cQQ = s.cQQ * growth * growth + way * s.lossSpread;
  return way;
}

/// Reflects the guide for a track's next leg. In zero field this makes the state infinite and NaN, as it does O2's.
KOKKOS_INLINE_FUNCTION void changeLeg(State& s, Real field) {
  const Real chord = -2.0F * s.charge * s.px / field;
  const Real way = arcOf(chord, s.guideCos * s.guideCos);
  s.guideY = s.guideY + 2.0F * chord;
  s.guideZ = s.guideZ + 0.0F * way;
  s.py = -s.py;
  s.charge = -s.charge;
  derive(s);
  s.cYS = -s.cYS;
  s.cYQ = -s.cYQ;
  s.cZD = -s.cZD;
  loseEnergy(s, magnitude(way * (s.pt * (1.0F / s.pt))));
}

/// Into another sector's coordinates, in one step however far it is.
KOKKOS_INLINE_FUNCTION void rotate(State& s, Real field, Angle from, Angle to) {
  const Real cos = Real(to.cos) * from.cos + Real(to.sin) * from.sin;
  const Real sin = Real(to.sin) * from.cos - Real(to.cos) * from.sin;
  const Real px = s.px * cos + s.py * sin;
  const Real py = s.py * cos - s.px * sin;
  failIf(s, magnitude(s.sine) >= kMostSine || magnitude(s.px) < kLeastForward || magnitude(py) > kMostSine * s.pt);
  const Real stretch = px / s.px;
  const Real x = s.guideX * cos + s.y * sin;
  s.y = s.y * cos - s.guideX * sin;
  s.sine = s.sine * cos - squareRoot(1.0F - s.sine * s.sine) * sin;
  const Real guideX = s.guideX * cos + s.guideY * sin;
  s.guideY = s.guideY * cos - s.guideX * sin;
  s.guideX = guideX;
  s.px = px;
  s.py = py;
  moveGuide(s, field, x);

  const Real xY = s.cYY * cos * sin;
  const Real xS = s.cYS * stretch * sin;
  const Real xQ = s.cYQ * sin;
  const Real xX = s.cYY * sin * sin;
  const Real yByX = -s.py / s.px;
  const Real sineByX = s.guideQPt * field;
  const Real newXY = xY + xX * yByX;
  const Real newXS = xS + xX * sineByX;
  s.cYY = s.cYY * (cos * cos) + yByX * (xY + newXY);
  s.cYS = s.cYS * cos * stretch + (xS * yByX + newXY * sineByX);
  s.cSS = s.cSS * (stretch * stretch) + sineByX * (xS + newXS);
  s.cYQ = s.cYQ * cos + xQ * yByX;
  s.cSQ = s.cSQ * stretch + xQ * sineByX;
}

/// The derivatives of a move.
struct Transport {
  Real yBySine, yByQPt, sineByQPt, zByDip;
};

/// O2 has one form for a track's first three moves and another for the rest. They differ in rounding alone.
KOKKOS_FORCEINLINE_FUNCTION void transportCovariance(State& s, const Transport& j) {
  const bool early = s.absorbed <= 2;
  const Real cSQ = s.cSQ + j.sineByQPt * s.cQQ;
  const Real cYQ = s.cYQ + j.yBySine * s.cSQ + j.yByQPt * s.cQQ;
  const Real cZD = s.cZD + j.zByDip * s.cDD;
  const Real halfYS = s.cYS + j.yByQPt * s.cSQ;
  const Real halfSS = s.cSS + j.sineByQPt * s.cSQ;
  s.cYY = choose(early,
                 s.cYY + (j.yBySine * (j.yBySine * s.cSS) + j.yByQPt * (j.yByQPt * s.cQQ) +
                          2.0F * (j.yBySine * halfYS + j.yByQPt * s.cYQ)),
                 s.cYY + j.yBySine * s.cYS + j.yByQPt * s.cYQ +
                     j.yBySine * (s.cYS + j.yBySine * s.cSS + j.yByQPt * s.cSQ) + j.yByQPt * cYQ);
  s.cYS = choose(early, halfYS + j.yBySine * s.cSS + j.sineByQPt * cYQ,
                 s.cYS + j.sineByQPt * s.cYQ + j.yBySine * halfSS + j.yByQPt * cSQ);
  s.cSS = choose(early, s.cSS + j.sineByQPt * (s.cSQ + cSQ), halfSS + j.sineByQPt * cSQ);
  s.cZZ = choose(early, s.cZZ + j.zByDip * (s.cZD + cZD), s.cZZ + j.zByDip * s.cZD + j.zByDip * cZD);
  s.cYQ = cYQ;
  s.cSQ = cSQ;
  s.cZD = cZD;
}

/// Moves the guide to `x`, and the estimate by its offset from the guide.
KOKKOS_FORCEINLINE_FUNCTION void moveTo(State& s, Real field, Real x) {
  const Real dx = x - s.guideX;
  const Real offY = s.y - s.guideY;
  const Real offZ = s.z - s.guideZ;
  const Real offSine = s.sine - s.guideSin;
  const Real offQPt = s.qPt - s.guideQPt;
  const Real oldSin = s.guideSin;
  const Real oldCos = s.guideCos;
  const Real oldSec = s.guideSec;
  const Real angle = -s.guideQPt * field * dx;
  const Real path = moveGuide(s, field, x);

  const Real inverse = 1.0F / (oldCos + s.guideCos);
  const Real halfWay = dx * inverse;
  const Real lever = halfWay * s.guideSec * (1.0F + oldCos * s.guideCos + oldSin * s.guideSin);
  const Transport j{oldSec * lever, -field * halfWay * lever, -dx * field, path};
  s.y = s.guideY + offY + j.yBySine * offSine + j.yByQPt * offQPt;
  s.z = s.guideZ + offZ + path * s.dip;
  s.sine = s.guideSin + offSine + j.sineByQPt * offQPt;
  s.qPt = s.guideQPt + offQPt;
  failIf(s, choose(s.absorbed >= 10, magnitude(s.sine), 0.0F) > kMostSine);
  const Real slope = (oldSin + s.guideSin) * inverse;
  failIf(s, choose(s.absorbed > 2, 1.0F - 0.25F * angle * angle * (1.0F + slope * slope), 1.0F) < 0.00000001F);
  transportCovariance(s, j);

  const Real scattered = loseEnergy(s, magnitude(path)) * s.scattering;
  s.cSS = s.cSS + scattered * s.guideCos * s.guideCos;
  s.cDD = s.cDD + scattered;
}

struct Variances {
  Real y, z;
};

/// Of a cluster in `row`, at `z` from the track's first.
KOKKOS_FORCEINLINE_FUNCTION Variances variancesOf(const State& s, U32 row, Real z) {
  const auto byChamber = [row](float inner, float middle, float outer) {
    return choose(static_cast<I32>(row) < 63, inner, choose(static_cast<I32>(row) < 97, middle, outer));
  };
  constexpr float kMostSineSquared = 0x1.ce147ap-1F;
  const Real drift = magnitude(0x1.f37334p+7F - magnitude(z));
  const Real squared = s.guideSin * s.guideSin;
  const Real sineSquared = choose(squared > kMostSineSquared, kMostSineSquared, squared);
  const Real errorY =
      byChamber(0x1.5607a2p-5F, 0x1.53bc9p-4F, 0x1.635888p-4F) +
      byChamber(0x1.8979aep-13F, 0x1.aa5568p-13F, 0x1.b9f09ap-13F) * drift +
      byChamber(0x1.cddb1p-5F, 0x1.172886p-4F, 0x1.1b6024p-3F) * (sineSquared * (1.0F / (1.0F - sineSquared)));
  const Real errorZ = byChamber(0x1.e873a8p-5F, 0x1.f5d19ap-5F, 0x1.0db528p-4F) +
                      byChamber(0x1.69ebbcp-14F, 0x1.2fa352p-14F, 0x1.b2b22ep-14F) * drift;
  return {errorY * errorY, errorZ * errorZ};
}

/// Takes in any cluster but a track's first. `z` is counted from that one.
KOKKOS_FORCEINLINE_FUNCTION void absorb(State& s, U32 row, Real y, Real z) {
  const Variances cluster = variancesOf(s, row, z);
  limitSine(s);
  const Real totalY = s.cYY + cluster.y;
  const Real totalZ = s.cZZ + cluster.z;
  const bool early = s.absorbed <= 2;
  const Real both = totalY * totalZ;
  failIf(s, choose(early, 1.0F, magnitude(both)) < 0.0000000001F);
  const Real inverse = 1.0F / choose(early, totalY, both);
  const Real weightY = choose(early, inverse, totalZ * inverse);
  const Real weightZ = choose(early, 1.0F / totalZ, totalY * inverse);
  const Real gainY = s.cYY * weightY;
  const Real gainSine = s.cYS * weightY;
  const Real gainQPt = s.cYQ * weightY;
  const Real gainZ = s.cZZ * weightZ;
  const Real gainDip = s.cZD * weightZ;
  const Real missY = y - s.y;
  const Real missZ = z - s.z;
  s.y = s.y + gainY * missY;
  s.sine = s.sine + gainSine * missY;
  s.qPt = s.qPt + gainQPt * missY;
  s.z = s.z + gainZ * missZ;
  s.dip = s.dip + gainDip * missZ;
  s.cQQ = s.cQQ - gainQPt * s.cYQ;
  s.cSQ = s.cSQ - gainQPt * s.cYS;
  s.cSS = s.cSS - gainSine * s.cYS;
  s.cYQ = s.cYQ - choose(s.absorbed == 1, gainY * s.cYQ, gainQPt * s.cYY);
  s.cYS = s.cYS - gainSine * s.cYY;
  s.cYY = s.cYY - gainY * s.cYY;
  s.cDD = s.cDD - gainDip * s.cZD;
  s.cZD = s.cZD - gainDip * s.cZZ;
  s.cZZ = s.cZZ - gainZ * s.cZZ;
  ++s.absorbed;
  limitSine(s);  // O2 does this as the next move begins.
}

/// The state after a track's first cluster, whose guide runs along the sector's x axis.
KOKKOS_INLINE_FUNCTION State firstState(U32 place, Real x, Real y, Real z, I32 signedQPt, const Gas& gas) {
  State s{};
  s.guideX = x;
  s.guideY = s.y = y;
  s.firstZ = z;
  s.qPt = Real(static_cast<float>(signedQPt)) * kQPtStep;
  s.charge = signedQPt < 0 ? -1.0F : 1.0F;
  const Real size = choose(magnitude(s.qPt) < kLeastMomentum, kLeastMomentum, magnitude(s.qPt));
  s.px = s.pt = 1.0F / size;
  s.guideCos = s.guideSec = s.cSS = 1.0F;
  s.guideQPt = s.charge * size;
  s.cQQ = s.cDD = 10.0F;
  const Variances cluster = variancesOf(s, rowAt(place), 0.0F);
  s.cYY = cluster.y;
  s.cZZ = cluster.z;
  s.loss = gas.loss;
  s.lossSpread = gas.lossSpread;
  s.scattering = gas.scattering;
  s.longestPath = gas.longestPath;
  s.absorbed = 1;
  s.place = place;
  return s;
}

}  // namespace tpczip::detail::model::o2
