#pragma once

#include <Kokkos_BitManipulation.hpp>
#include <array>
#include <bit>

#include "coders/method2/lanes/pack.hpp"

namespace tpczip::detail::ans::method2 {

/// A Pack's operations on a single number. They define what all others must give.
struct SingleOps {
  using Part = U16;
  using SignedPart = I16;

  TPCZIP_LANE_FUNCTION static void fill(U16& to, U16 value) { to = value; }
  TPCZIP_LANE_FUNCTION static void fillPairs(U16& to, U32 pair) { to = static_cast<U16>(pair); }
  TPCZIP_LANE_FUNCTION static void lowProduct(U16& to, U16 a, U16 b) { to = static_cast<U16>(U32{a} * b); }
  TPCZIP_LANE_FUNCTION static void highProduct(U16& to, U16 a, U16 b) { to = static_cast<U16>((U32{a} * b) >> 16); }
  TPCZIP_LANE_FUNCTION static void signedHighProduct(U16& to, I16 a, I16 b) { to = static_cast<U16>((a * b) >> 16); }
  TPCZIP_LANE_FUNCTION static void isLess(U16& to, I16 a, I16 b) { to = a < b ? 0xFFFF : 0; }
  TPCZIP_LANE_FUNCTION static void isEqual(U16& to, U16 a, U16 b) { to = a == b ? 0xFFFF : 0; }
  TPCZIP_LANE_FUNCTION static void least(U16& to, I16 a, I16 b) { to = detail::lesser(a, b); }
  TPCZIP_LANE_FUNCTION static void most(U16& to, I16 a, I16 b) { to = detail::greater(a, b); }
  TPCZIP_LANE_FUNCTION static void shiftLeft(U16& to, U16 a, U16 bits) { to = static_cast<U16>(U32{a} << bits); }
  TPCZIP_LANE_FUNCTION static void shiftRight(U16& to, U16 a, U16 bits) { to = static_cast<U16>(a >> bits); }
  /// From the bits of a float, which holds the number exactly.
  TPCZIP_LANE_FUNCTION static void logarithm(U16& to, U16 a) {
    to = a == 0 ? 0 : static_cast<U16>((Kokkos::bit_cast<U32>(static_cast<float>(a)) >> 13) - (126 << 10));
  }

  TPCZIP_LANE_FUNCTION static void load(U16& to, const U8* entry) { to = *entry; }
  TPCZIP_LANE_FUNCTION static void load(U16& to, const U16* entry) { to = *entry; }
  TPCZIP_LANE_FUNCTION static void store(U8* entry, U16 a) { *entry = static_cast<U8>(a); }
  TPCZIP_LANE_FUNCTION static void store(U16* entry, U16 a) { *entry = a; }
  TPCZIP_LANE_FUNCTION static void split(U16& low, U16& high, const U32* entry) {
    low = static_cast<U16>(*entry);
    high = static_cast<U16>(*entry >> 16);
  }
  TPCZIP_LANE_FUNCTION static void join(U32* entry, U16 low, U16 high) { *entry = low | U32{high} << 16; }
};

using Single = Pack<SingleOps, 0>;

#ifndef TPCZIP_GPU

/// The operations on 32 numbers, in the 128-bit vectors that any CPU has.
struct PortableOps {
  using Part = U16 __attribute__((vector_size(16)));
  using SignedPart = I16 __attribute__((vector_size(16)));
  using Pairs = U32 __attribute__((vector_size(16)));

  static void fill(Part& to, U16 value) { to = Part{} + value; }
  static void fillPairs(Part& to, U32 pair) { to = Part(Pairs{} + pair); }
  static void lowProduct(Part& to, Part a, Part b) { to = a * b; }
  static void isLess(Part& to, Part a, Part b) { to = Part(SignedPart(a) < SignedPart(b)); }
  static void isEqual(Part& to, Part a, Part b) { to = Part(a == b); }
  static void least(Part& to, Part a, Part b) {
    to = Part(SignedPart(a) < SignedPart(b) ? SignedPart(a) : SignedPart(b));
  }
  static void most(Part& to, Part a, Part b) {
    to = Part(SignedPart(a) < SignedPart(b) ? SignedPart(b) : SignedPart(a));
  }
  static void highProduct(Part& to, Part a, Part b) { to = each<SingleOps::highProduct>(a, b); }
  static void signedHighProduct(Part& to, Part a, Part b) { to = each<SingleOps::signedHighProduct>(a, b); }
  static void shiftLeft(Part& to, Part a, Part b) { to = each<SingleOps::shiftLeft>(a, b); }
  static void shiftRight(Part& to, Part a, Part b) { to = each<SingleOps::shiftRight>(a, b); }
  static void logarithm(Part& to, Part a) { to = each<logarithmOfFirst>(a, a); }

 private:
  static void logarithmOfFirst(U16& to, U16 a, U16 /*b*/) { SingleOps::logarithm(to, a); }

  /// Inlined, these loops would take minutes to compile.
  template <auto kOperation>
  [[gnu::noinline, gnu::const]] static Part each(Part a, Part b) {
    using Numbers = std::array<U16, 8>;
    const auto first = std::bit_cast<Numbers>(a);
    const auto second = std::bit_cast<Numbers>(b);
    Numbers results;
    TPCZIP_UNROLL(1)
    for (std::size_t at = 0; at < results.size(); ++at) kOperation(results[at], first[at], second[at]);
    return std::bit_cast<Part>(results);
  }
};

#endif

}  // namespace tpczip::detail::ans::method2
