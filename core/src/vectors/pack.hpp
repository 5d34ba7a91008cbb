#pragma once

#include <utility>

#include "vectors/plain.hpp"

namespace tpczip::detail {

/// What `logarithm` gains when its argument doubles.
inline constexpr int kOctaveBits = 10;
inline constexpr int kOctave = 1 << kOctaveBits;

/// A 16-bit number for each lane that a thread codes. Arithmetic wraps. `>>` brings in zeros, while `<`, `lesser` and
/// `greater` go by the sign. A comparison gives a mask: all ones where it holds, else 0.
///
/// Each part is one of W's vectors, and `at` numbers them.
template <class W, std::size_t... at>
struct Pack {
  using Part = typename W::Shorts;

  static constexpr std::size_t kPartLanes = sizeof(Part) / 2;
  static constexpr std::size_t kCount = sizeof...(at) * kPartLanes;
  static constexpr int kSignBit = 15;

  Part parts[sizeof...(at)];

  Pack() = default;
  TPCZIP_LANE_FUNCTION Pack(int value) { (W::fill(parts[at], static_cast<U16>(value)), ...); }
  /// Not the default, which would be passed in registers that only one side of a call may have.
  TPCZIP_LANE_FUNCTION Pack(const Pack& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): numbers may be copied onto themselves.
  TPCZIP_LANE_FUNCTION Pack& operator=(const Pack& other) {
    ((parts[at] = other.parts[at]), ...);
    return *this;
  }

  TPCZIP_LANE_FUNCTION U16& operator[](std::size_t index) { return reinterpret_cast<U16*>(parts)[index]; }
  TPCZIP_LANE_FUNCTION U16 operator[](std::size_t index) const { return data()[index]; }
  [[nodiscard]] TPCZIP_LANE_FUNCTION const U16* data() const { return reinterpret_cast<const U16*>(parts); }

#define TPCZIP_EACH_PART(statement) \
  Pack result;                      \
  ((statement), ...);               \
  return result
#define TPCZIP_OPERATOR(sign)                                                             \
  TPCZIP_LANE_FUNCTION friend Pack operator sign(const Pack& a, const Pack& b) {          \
    TPCZIP_EACH_PART(result.parts[at] = static_cast<Part>(a.parts[at] sign b.parts[at])); \
  }
#define TPCZIP_FROM_VECTORS(name, op)                                    \
  TPCZIP_LANE_FUNCTION friend Pack name(const Pack& a, const Pack& b) {  \
    TPCZIP_EACH_PART(W::op(result.parts[at], a.parts[at], b.parts[at])); \
  }
  TPCZIP_OPERATOR(+)
  TPCZIP_OPERATOR(-)
  TPCZIP_OPERATOR(&)
  TPCZIP_OPERATOR(|)
  TPCZIP_OPERATOR(^)
  TPCZIP_FROM_VECTORS(operator*, lowProduct)
  TPCZIP_FROM_VECTORS(operator<, isLess)
  TPCZIP_FROM_VECTORS(operator==, isEqual)
  TPCZIP_FROM_VECTORS(lesser, least)
  TPCZIP_FROM_VECTORS(greater, most)
  // The upper 16 bits of the product, with and without signs.
  TPCZIP_FROM_VECTORS(scaled, signedHighProduct)
  TPCZIP_FROM_VECTORS(highProduct, highProduct)
  // By 0 to 16 bits.
  TPCZIP_FROM_VECTORS(operator<<, shiftLeft)
  TPCZIP_FROM_VECTORS(operator>>, shiftRight)

  TPCZIP_LANE_FUNCTION friend Pack operator<<(const Pack& a, int bits) {
    TPCZIP_EACH_PART(result.parts[at] = static_cast<Part>(a.parts[at] << bits));
  }
  TPCZIP_LANE_FUNCTION friend Pack operator>>(const Pack& a, int bits) {
    TPCZIP_EACH_PART(result.parts[at] = static_cast<Part>(a.parts[at] >> bits));
  }
  TPCZIP_LANE_FUNCTION friend Pack signedShift(const Pack& a, int bits) {
    TPCZIP_EACH_PART(result.parts[at] = Part(typename W::SignedShorts(a.parts[at]) >> bits));
  }
  /// 0 for 0. Else 1024 times the bit length, plus the ten bits after the leading one: about 1024 (1 + log2 a).
  TPCZIP_LANE_FUNCTION friend Pack logarithm(const Pack& a) {
    TPCZIP_EACH_PART(W::logarithm(result.parts[at], a.parts[at]));
  }
  /// Both halves of `pair` are the value. A vector loads that without a shuffle.
  TPCZIP_LANE_FUNCTION static Pack ofPair(U32 pair) { TPCZIP_EACH_PART(W::fillPairs(result.parts[at], pair)); }

  // Entries of a column that follow each other, one to a lane. Bytes are widened, and words of 32 bits split.
  template <class T>
  TPCZIP_LANE_FUNCTION static Pack from(const T* entries) {
    TPCZIP_EACH_PART(W::load(result.parts[at], entries + at * kPartLanes));
  }
  TPCZIP_LANE_FUNCTION static void split(const U32* entries, Pack& low, Pack& high) {
    (W::loadHalves(low.parts[at], high.parts[at], entries + at * kPartLanes), ...);
  }
  TPCZIP_LANE_FUNCTION static void lookUp(const U32* table, const Pack& indices, Pack& low, Pack& high) {
    (W::lookUp(low.parts[at], high.parts[at], table, indices.data() + at * kPartLanes), ...);
  }
  template <class T>
  TPCZIP_LANE_FUNCTION void storeAt(T* entries) const {
    (W::store(entries + at * kPartLanes, parts[at]), ...);
  }
  TPCZIP_LANE_FUNCTION static void join(const Pack& low, const Pack& high, U32* entries) {
    (W::storeHalves(entries + at * kPartLanes, low.parts[at], high.parts[at]), ...);
  }
#undef TPCZIP_FROM_VECTORS
#undef TPCZIP_OPERATOR
#undef TPCZIP_EACH_PART

  TPCZIP_LANE_FUNCTION friend Pack operator~(const Pack& a) { return a ^ -1; }
  TPCZIP_LANE_FUNCTION friend Pack operator>(const Pack& a, const Pack& b) { return b < a; }
  TPCZIP_LANE_FUNCTION friend Pack select(const Pack& mask, const Pack& a, const Pack& b) {
    return (a & mask) | (b & ~mask);
  }
  TPCZIP_LANE_FUNCTION friend Pack clamped(const Pack& a, const Pack& lowest, const Pack& highest) {
    return lesser(greater(a, lowest), highest);
  }
  TPCZIP_LANE_FUNCTION friend Pack bitLength(const Pack& a) { return logarithm(a) >> kOctaveBits; }
  TPCZIP_LANE_FUNCTION friend Pack absolute(const Pack& a) { return greater(a, 0 - a); }
  TPCZIP_LANE_FUNCTION friend Pack isBelow(const Pack& a, const Pack& b) { return (a ^ 0x8000) < (b ^ 0x8000); }
  TPCZIP_LANE_FUNCTION friend Pack lowBits(const Pack& a, const Pack& count) { return a & ~(Pack(-1) << count); }
  TPCZIP_LANE_FUNCTION friend Pack isNegative(const Pack& a) { return signedShift(a, kSignBit); }
  /// A mask of the lanes that have this bit set.
  TPCZIP_LANE_FUNCTION friend Pack bitAt(const Pack& a, int bit) { return isNegative(a << (kSignBit - bit)); }
  TPCZIP_LANE_FUNCTION friend Pack lowByte(const Pack& a) { return a & 0xFF; }
  TPCZIP_LANE_FUNCTION friend Pack highByte(const Pack& a) { return a >> 8; }
  /// `low` must fit a byte.
  TPCZIP_LANE_FUNCTION friend Pack ofBytes(const Pack& low, const Pack& high) { return low | high << 8; }
};

template <class W, std::size_t... at>
Pack<W, at...> packOfParts(std::index_sequence<at...>);
/// The Pack of kCount numbers.
template <class W, std::size_t kCount>
using PackOf = decltype(packOfParts<W>(std::make_index_sequence<kCount * sizeof(U16) / sizeof(typename W::Shorts)>()));

}  // namespace tpczip::detail
