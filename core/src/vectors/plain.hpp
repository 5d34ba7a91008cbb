#pragma once

#include <Kokkos_Core.hpp>

#include "execution/cpu.hpp"
#include "execution/integers.hpp"

namespace tpczip::detail {

/// No operation reads or writes more than this many words past the end of its arrays.
inline constexpr std::size_t kMostLanes = 16;

/// The operations on vectors of a single lane, as a GPU's thread has them. They define what every width must give.
/// A *short* has 16 bits and a *word* 32. A *quad* is four words in a row.
struct PlainVectors {
  using Shorts = U16;
  using SignedShorts = I16;
  using Words = U32;
  using Mask = bool;  ///< Of words.
  struct alignas(8) Pairs {
    U32 first, second;
  };
  static constexpr std::size_t kLanes = 1;  ///< Of words.

  // Pack says what these do.
  TPCZIP_LANE_FUNCTION static void fill(U16& to, U16 value) { to = value; }
  TPCZIP_LANE_FUNCTION static void fillPairs(U16& to, U32 pair) { to = static_cast<U16>(pair); }
  TPCZIP_LANE_FUNCTION static void lowProduct(U16& to, U16 a, U16 b) { to = static_cast<U16>(U32{a} * b); }
  TPCZIP_LANE_FUNCTION static void highProduct(U16& to, U16 a, U16 b) { to = static_cast<U16>((U32{a} * b) >> 16); }
  TPCZIP_LANE_FUNCTION static void signedHighProduct(U16& to, I16 a, I16 b) { to = static_cast<U16>((a * b) >> 16); }
  TPCZIP_LANE_FUNCTION static void isLess(U16& to, I16 a, I16 b) { to = a < b ? 0xFFFF : 0; }
  TPCZIP_LANE_FUNCTION static void isEqual(U16& to, U16 a, U16 b) { to = a == b ? 0xFFFF : 0; }
  TPCZIP_LANE_FUNCTION static void least(U16& to, I16 a, I16 b) { to = lesser(a, b); }
  TPCZIP_LANE_FUNCTION static void most(U16& to, I16 a, I16 b) { to = greater(a, b); }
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
  TPCZIP_LANE_FUNCTION static void loadHalves(U16& low, U16& high, const U32* entry) {
    low = static_cast<U16>(*entry);
    high = static_cast<U16>(*entry >> 16);
  }
  TPCZIP_LANE_FUNCTION static void storeHalves(U32* entry, U16 low, U16 high) { *entry = low | U32{high} << 16; }
  TPCZIP_LANE_FUNCTION static void lookUp(U16& low, U16& high, const U32* table, const U16* index) {
    loadHalves(low, high, table + *index);
  }

  /// A bit for each lane of some masks, of shorts or of words.
  template <class T>
  TPCZIP_LANE_FUNCTION static U32 lanesOf(const T (&masks)[1]) {
    return masks[0] & 1;
  }

  TPCZIP_LANE_FUNCTION static void widen(U32& to, const U16* entry) { to = *entry; }
  /// The top bit of each lane.
  TPCZIP_LANE_FUNCTION static U32 signs(U32 words) { return words >> 31; }
  /// Both are below 2^31.
  TPCZIP_LANE_FUNCTION static void isBelow(bool& to, U32 a, U32 b) { to = a < b; }
  TPCZIP_LANE_FUNCTION static void dropLowHalves(U32& words, bool kept) { words >>= kept ? 0 : 16; }
  /// Leaves the lesser of each lane in a, and the greater in b.
  TPCZIP_LANE_FUNCTION static void order(U32& a, U32& b) {
    if (b < a) Kokkos::kokkos_swap(a, b);
  }
  /// Only the low half of the result counts.
  TPCZIP_LANE_FUNCTION static void shortProduct(U32& to, U32 a, U32 b) { to = a * b; }
  /// By 0 to 16 bits.
  TPCZIP_LANE_FUNCTION static void shiftWordsLeft(U32& words, U32 bits) { words <<= bits; }

  /// From a table with two words in an entry.
  template <class Entry>
  TPCZIP_LANE_FUNCTION static void lookUp(Pairs& to, const Entry* table, const U16* index) {
    to = Kokkos::bit_cast<Pairs>(table[*index]);
  }
  TPCZIP_LANE_FUNCTION static void firsts(U32& to, const Pairs& pairs) { to = pairs.first; }
  TPCZIP_LANE_FUNCTION static void seconds(U32& to, const Pairs& pairs) { to = pairs.second; }
  TPCZIP_LANE_FUNCTION static void highProductOfFirsts(U32& to, const Pairs& pairs, U32 factors) {
    to = static_cast<U32>((U64{pairs.first} * factors) >> 32);
  }

  /// Takes kLanes quads, and puts their first words side by side, and so on, `stride` apart.
  template <class QuadAt>
  KOKKOS_FORCEINLINE_FUNCTION static void split(const QuadAt& quadAt, U32* to, std::size_t stride) {
    for (std::size_t word = 0; word < 4; ++word) to[word * stride] = quadAt(0)[word];
  }
  /// The reverse.
  template <class QuadAt>
  KOKKOS_FORCEINLINE_FUNCTION static void join(const U32* from, std::size_t stride, const QuadAt& quadAt) {
    for (std::size_t word = 0; word < 4; ++word) quadAt(0)[word] = from[word * stride];
  }
  // The same, for quads that follow each other.
  KOKKOS_FORCEINLINE_FUNCTION static void splitRun(const U32* quads, U32* to, std::size_t stride) {
    split([&](std::size_t) { return quads; }, to, stride);
  }
  KOKKOS_FORCEINLINE_FUNCTION static void joinRun(const U32* from, std::size_t stride, U32* quads) {
    join(from, stride, [&](std::size_t) { return quads; });
  }

  /// Replaces each word by the sum of those up to it.
  KOKKOS_FORCEINLINE_FUNCTION static void sumInPlace(U32* words, std::size_t count) {
    for (std::size_t at = 1; at < count; ++at) words[at] += words[at - 1];
  }

  /// A bit for each of kLanes words that is below `limit`. The two must be less than 2^31 apart, modulo 2^32.
  KOKKOS_FORCEINLINE_FUNCTION static U32 below(const U32* words, U32 limit) { return (*words - limit) >> 31; }
  /// Writes first + lane for each bit of `lanes`, and gives their number.
  KOKKOS_FORCEINLINE_FUNCTION static U32 list(U32 lanes, U32 first, U32* to) {
    *to = first;
    return lanes;
  }
};

}  // namespace tpczip::detail
