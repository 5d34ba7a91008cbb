#pragma once

#include "execution/cpu.hpp"
#include "execution/integers.hpp"

// GCC flattens a block's task by itself. Forcing it to inline as well would optimise the model anew at each level.
#if defined(__clang__) || defined(TPCZIP_GPU)
#define TPCZIP_LANE_FUNCTION KOKKOS_FORCEINLINE_FUNCTION
#define TPCZIP_INLINE_LAMBDA __attribute__((always_inline))
#else
#define TPCZIP_LANE_FUNCTION inline
#define TPCZIP_INLINE_LAMBDA
#endif

namespace tpczip::detail::ans::method2 {

inline constexpr int kByteBits = 8;
inline constexpr int kWordBits = 16;
/// What `logarithm` gains when its argument doubles.
inline constexpr int kOctaveBits = 10;
inline constexpr int kOctave = 1 << kOctaveBits;

/// A 16-bit number for each lane that a thread codes. Arithmetic wraps. `>>` brings in zeros, while `<`, `lesser` and
/// `greater` go by the sign. A comparison gives a mask: all ones where it holds, else 0.
///
/// Ops has the type of a part, a vector or a single number, and what a compiler's operators lack; `at` numbers the
/// parts. Parts are only ever passed by reference, since these functions are not compiled for Ops' instructions until
/// they are inlined.
template <class Ops, std::size_t... at>
struct Pack {
  using Part = typename Ops::Part;

  static constexpr std::size_t kPartLanes = sizeof(Part) / 2;

  Part parts[sizeof...(at)];

  Pack() = default;
  TPCZIP_LANE_FUNCTION Pack(int value) { (Ops::fill(parts[at], static_cast<U16>(value)), ...); }
  /// Not the default, which would be passed in registers that only one side of a call may have.
  TPCZIP_LANE_FUNCTION Pack(const Pack& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): numbers may be copied onto themselves.
  TPCZIP_LANE_FUNCTION Pack& operator=(const Pack& other) {
    ((parts[at] = other.parts[at]), ...);
    return *this;
  }

  TPCZIP_LANE_FUNCTION U16& operator[](std::size_t index) { return reinterpret_cast<U16*>(parts)[index]; }
  TPCZIP_LANE_FUNCTION U16 operator[](std::size_t index) const { return reinterpret_cast<const U16*>(parts)[index]; }

#define TPCZIP_EACH_PART(statement) \
  Pack result;                      \
  ((statement), ...);               \
  return result
#define TPCZIP_OPERATOR(sign)                                                             \
  TPCZIP_LANE_FUNCTION friend Pack operator sign(const Pack& a, const Pack& b) {          \
    TPCZIP_EACH_PART(result.parts[at] = static_cast<Part>(a.parts[at] sign b.parts[at])); \
  }
#define TPCZIP_FROM_OPS(name, op)                                          \
  TPCZIP_LANE_FUNCTION friend Pack name(const Pack& a, const Pack& b) {    \
    TPCZIP_EACH_PART(Ops::op(result.parts[at], a.parts[at], b.parts[at])); \
  }
  TPCZIP_OPERATOR(+)
  TPCZIP_OPERATOR(-)
  TPCZIP_OPERATOR(&)
  TPCZIP_OPERATOR(|)
  TPCZIP_OPERATOR(^)
  TPCZIP_FROM_OPS(operator*, lowProduct)
  TPCZIP_FROM_OPS(operator<, isLess)
  TPCZIP_FROM_OPS(operator==, isEqual)
  TPCZIP_FROM_OPS(lesser, least)
  TPCZIP_FROM_OPS(greater, most)
  // The upper 16 bits of the product, with and without signs.
  TPCZIP_FROM_OPS(scaled, signedHighProduct)
  TPCZIP_FROM_OPS(highProduct, highProduct)
  // By 0 to 16 bits.
  TPCZIP_FROM_OPS(operator<<, shiftLeft)
  TPCZIP_FROM_OPS(operator>>, shiftRight)

  TPCZIP_LANE_FUNCTION friend Pack operator<<(const Pack& a, int bits) {
    TPCZIP_EACH_PART(result.parts[at] = static_cast<Part>(a.parts[at] << bits));
  }
  TPCZIP_LANE_FUNCTION friend Pack operator>>(const Pack& a, int bits) {
    TPCZIP_EACH_PART(result.parts[at] = static_cast<Part>(a.parts[at] >> bits));
  }
  TPCZIP_LANE_FUNCTION friend Pack signedShift(const Pack& a, int bits) {
    TPCZIP_EACH_PART(result.parts[at] = Part(typename Ops::SignedPart(a.parts[at]) >> bits));
  }
  /// 0 for 0. Else 1024 times the bit length, plus the ten bits after the leading one: about 1024 (1 + log2 a).
  TPCZIP_LANE_FUNCTION friend Pack logarithm(const Pack& a) {
    TPCZIP_EACH_PART(Ops::logarithm(result.parts[at], a.parts[at]));
  }
  /// Both halves of `pair` are the value. A vector loads that without a shuffle.
  TPCZIP_LANE_FUNCTION static Pack ofPair(U32 pair) { TPCZIP_EACH_PART(Ops::fillPairs(result.parts[at], pair)); }

  // Entries of a column that follow each other, one to a lane. Bytes are widened, and words of 32 bits split.
  template <class T>
  TPCZIP_LANE_FUNCTION static Pack from(const T* entries) {
    TPCZIP_EACH_PART(Ops::load(result.parts[at], entries + at * kPartLanes));
  }
  TPCZIP_LANE_FUNCTION static void split(const U32* entries, Pack& low, Pack& high) {
    (Ops::split(low.parts[at], high.parts[at], entries + at * kPartLanes), ...);
  }
  template <class T>
  TPCZIP_LANE_FUNCTION void storeAt(T* entries) const {
    (Ops::store(entries + at * kPartLanes, parts[at]), ...);
  }
  TPCZIP_LANE_FUNCTION static void join(const Pack& low, const Pack& high, U32* entries) {
    (Ops::join(entries + at * kPartLanes, low.parts[at], high.parts[at]), ...);
  }
#undef TPCZIP_FROM_OPS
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
  TPCZIP_LANE_FUNCTION friend Pack isNegative(const Pack& a) { return signedShift(a, kWordBits - 1); }
  /// A mask of the lanes that have this bit set.
  TPCZIP_LANE_FUNCTION friend Pack bitAt(const Pack& a, int bit) { return isNegative(a << (kWordBits - 1 - bit)); }
  TPCZIP_LANE_FUNCTION friend Pack lowByte(const Pack& a) { return a & 0xFF; }
  TPCZIP_LANE_FUNCTION friend Pack highByte(const Pack& a) { return a >> kByteBits; }
  /// `low` must fit a byte.
  TPCZIP_LANE_FUNCTION friend Pack ofBytes(const Pack& low, const Pack& high) { return low | high << kByteBits; }
};

}  // namespace tpczip::detail::ans::method2
