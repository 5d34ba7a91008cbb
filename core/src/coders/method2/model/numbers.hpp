#pragma once

#include "coders/method2/fields.hpp"
#include "vectors/pack.hpp"

// How a model turns numbers into tokens and raw bits, and how it predicts them. V is a Pack.
namespace tpczip::detail::ans::method2 {

inline constexpr int kLastToken = kAlphabet - 1;
inline constexpr int kTimeBits = 24;

/// Chooses among a model's functions.
template <Field>
struct Of {};

/// What a model asks its coder for. To a decoder, `wanted` means nothing.
template <class V>
struct Request {
  V context, wanted;
};

/// A number of 32 bits, in two halves.
template <class V>
struct Wide {
  V low, high;

  TPCZIP_LANE_FUNCTION static Wide signExtended(const V& value) { return {value, isNegative(value)}; }

  TPCZIP_LANE_FUNCTION Wide operator+(const Wide& other) const {
    const V sum = low + other.low;
    return {sum, high + other.high - isBelow(sum, low)};
  }
  TPCZIP_LANE_FUNCTION Wide operator-(const Wide& other) const {
    return {low - other.low, high - other.high + isBelow(low, other.low)};
  }
  TPCZIP_LANE_FUNCTION Wide operator&(const V& mask) const { return {low & mask, high & mask}; }
  TPCZIP_LANE_FUNCTION Wide operator^(const V& mask) const { return {low ^ mask, high ^ mask}; }
  TPCZIP_LANE_FUNCTION Wide operator<<(int bits) const {
    return {low << bits, high << bits | low >> (kWordBits - bits)};
  }
  TPCZIP_LANE_FUNCTION Wide operator>>(int bits) const {
    return {low >> bits | high << (kWordBits - bits), high >> bits};
  }

  /// Folds a number of `bits` bits with a sign into 0, -1, 1, -2, ...
  [[nodiscard]] TPCZIP_LANE_FUNCTION Wide folded(int bits) const {
    const Wide twice = (*this << 1) ^ (bits == kWordBits ? isNegative(low) : bitAt(high, bits - kWordBits - 1));
    return {twice.low, twice.high & ((1 << (bits - kWordBits)) - 1)};
  }
  [[nodiscard]] TPCZIP_LANE_FUNCTION Wide unfolded() const { return (*this >> 1) ^ bitAt(low, 0); }
};

/// Tokens that hold the size of a 16-bit number and its `kept` leading bits. With 3 of them, 0 to 7 are their own
/// tokens, 8 to 15 have the tokens 8 to 11 and lack one bit, and 16 to 31 have 12 to 15 and lack two.
struct Magnitude {
  int kept;

  template <class V>
  [[nodiscard]] TPCZIP_LANE_FUNCTION V token(const V& value) const {
    return select((value >> kept) == 0, value,
                  (logarithm(value) >> (kOctaveBits + 1 - kept)) - ((kept - 1) << (kept - 1)));
  }

  /// The number of bits that a token lacks. It is bounded for a token that no encoder makes, too.
  template <class V>
  [[nodiscard]] TPCZIP_LANE_FUNCTION V missingBits(const V& token) const {
    return clamped(token >> (kept - 1), 1, kWordBits + 1 - kept) - 1;
  }

  template <class V>
  [[nodiscard]] TPCZIP_LANE_FUNCTION V leadingBits(const V& token) const {
    const V shift = missingBits(token);
    return (token - (shift << (kept - 1))) << shift;
  }
};

/// A Wide becomes a token below 128, and raw bits. The tokens from kLarge on describe its upper half.
template <class V>
struct NumberCode {
  static constexpr int kLarge = 64;
  static constexpr int kKept = 3;

  Wide<V> value;
  V isSmall = value.high == 0;
  V top = select(isSmall, value.low, value.high);

  [[nodiscard]] TPCZIP_LANE_FUNCTION V token() const { return Magnitude{kKept}.token(top) + (~isSmall & kLarge); }

  /// Codes what the token lacks.
  template <Field kField, class Coder>
  TPCZIP_LANE_FUNCTION Wide<V> finish(Coder& coder, const V& token) const {
    const V size = token & (kLarge - 1);
    const V found =
        Magnitude{kKept}.leadingBits(size) | coder.template bits<kField>(Magnitude{kKept}.missingBits(size), top);
    const V isLarge = token > kLarge - 1;
    Wide<V> all{found, 0};
    if (coder.any(isLarge))
      all = {select(isLarge, coder.template bits<kField>(isLarge & kWordBits, value.low), found), found & isLarge};
    return Coder::kDecodes ? all : value;
  }
};

/// How fast running means follow their values: as a plain mean at first, and then by 2^-rate of the distance.
template <class V>
struct Gain {
  static constexpr int kWhole = 32767;

  V factor;  ///< In 2^-15.

  TPCZIP_LANE_FUNCTION static Gain after(const V& values, int rate) {
    return {V(kWhole) >> lesser(bitLength(values), rate)};
  }
  /// Both are below 2^14.
  TPCZIP_LANE_FUNCTION V operator()(const V& mean, const V& value) const {
    return mean + scaled(value - mean + (value - mean), factor);
  }
};

// A feature is below 2^14. A count up to kMostCount has kFeatureBits below the point, and a yes is half the range.
inline constexpr int kFeatureBits = 8;
inline constexpr int kMostCount = 63;
inline constexpr int kYesBit = 13;
inline constexpr int kYes = 1 << kYesBit;
inline constexpr int kMostFeature = 2 * kYes - 1;

template <class V>
TPCZIP_LANE_FUNCTION V asFeature(const V& mask) {
  return mask & kYes;
}

template <class V>
TPCZIP_LANE_FUNCTION V featureOf(const V& count) {
  return lesser(count, kMostCount) << kFeatureBits;
}

/// A number with a bit for each answer, the first lowest. That one may be 0 or 1; the others are masks.
template <class V, class... Masks>
TPCZIP_LANE_FUNCTION V bitsOf(const V& first, const Masks&... masks) {
  V bits = first & 1;
  int bit = 1;
  ((bits = bits + (masks & (bit *= 2))), ...);
  return bits;
}

/// Numbers kFirst and the values after it from 0. Lower and higher values go to the first and the last class.
template <int kFirst, int kClasses>
struct Classes {
  static constexpr int kCount = kClasses;

  template <class V>
  TPCZIP_LANE_FUNCTION static V of(const V& value) {
    return clamped(value, kFirst, kFirst + kCount - 1) - kFirst;
  }
};

/// Adds up the weighted features. The encoder fits the weights so that the sum follows `target` in the lanes of
/// `counts`.
template <Prediction kWhich, class Coder, class V, class... Features>
TPCZIP_LANE_FUNCTION V predict(Coder& coder, const V& counts, const V& target, const Features&... features) {
  constexpr PredictionWeights kPlace = PredictionWeights::of(static_cast<U32>(kWhich));
  static_assert(sizeof...(Features) == kPlace.features);
  coder.template observe<kWhich>(counts, target, features...);
  U32 weight = kPlace.first;
  V sum = V::ofPair(coder.parameters().weightPairs[weight]);
  ((sum = sum + scaled(features, V::ofPair(coder.parameters().weightPairs[++weight]))), ...);
  if constexpr (kPlace.levels == 0) {
    return sum;
  } else {
    return clamped(signedShift(sum, kLevelBits), 0, static_cast<int>(kPlace.levels) - 1);
  }
}

}  // namespace tpczip::detail::ans::method2
