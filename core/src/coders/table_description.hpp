#pragma once

#include "execution/views.hpp"

// The descriptions of frequency tables, as docs/specs/ans-format.md defines them. Stored files depend on every number
// here.
namespace tpczip::detail::ans {

inline constexpr U32 kAlphabet = 256;

/// Folds a number with a sign into 0, -1, 1, -2, ...
KOKKOS_FORCEINLINE_FUNCTION U32 folded(U32 value) { return (value << 1) ^ (0 - (value >> 31)); }
KOKKOS_FORCEINLINE_FUNCTION U32 unfolded(U32 value) { return (value >> 1) ^ (0 - (value & 1)); }

/// Gives zeros past its end.
class DescriptionReader {
 public:
  KOKKOS_FUNCTION DescriptionReader(UnmanagedView<const U8> bytes, U32 begin, U32 end)
      : bytes_(bytes), next_(begin), end_(lesser(end, lengthOf(bytes))) {}

  KOKKOS_FUNCTION U32 take(U32 bits) {
    fill();
    const U32 value = lowBits(pending_, bits);
    pending_ >>= bits;
    pendingBits_ -= bits;
    return value;
  }

  KOKKOS_FUNCTION U32 takeExpGolomb(U32 order) {
    constexpr U32 kMostZeros = 10;
    fill();
    const auto zeros = static_cast<U32>(Kokkos::Experimental::countr_zero_builtin(pending_ | 1U << kMostZeros));
    take(zeros + 1);
    return (1U << (zeros + order)) + take(zeros + order) - (1U << order);
  }

 private:
  KOKKOS_FUNCTION void fill() {
    for (; pendingBits_ < 16; pendingBits_ += 8) pending_ |= (next_ < end_ ? U32{bytes_(next_++)} : 0) << pendingBits_;
  }

  UnmanagedView<const U8> bytes_;
  U32 next_;
  U32 end_;
  U32 pending_ = 0;
  U32 pendingBits_ = 0;
};

/// The symbols that a table has, with their squared weights. Any bytes give a valid table.
struct Masses {
  U8 symbols[kAlphabet];
  U16 masses[kAlphabet];
  U32 count = 0;
  U32 total = 0;

  KOKKOS_FUNCTION explicit Masses(DescriptionReader reader) {
    U32 next = 0;
    U32 weight = 0;
    for (const U32 stated = reader.take(8) + 1; count < stated && next < kAlphabet; ++count) {
      const U32 symbol = lesser(next + reader.takeExpGolomb(0), kAlphabet - 1);
      weight = clamped(weight + unfolded(reader.takeExpGolomb(1)), 1U, 255U);
      symbols[count] = static_cast<U8>(symbol);
      masses[count] = static_cast<U16>(weight * weight);
      total += weight * weight;
      next = symbol + 1;
    }
  }

  /// Calls visit(symbol, firstSlot, frequency). Each gets one slot, and the rest go by how far its share is above that.
  template <class Visit>
  KOKKOS_FUNCTION void shareSlots(U32 slots, const Visit& visit) const {
    const auto excess = [&](U32 at) { return greater(masses[at] * slots, total) - total; };
    U64 allExcess = 0;
    for (U32 at = 0; at < count; ++at) allExcess += excess(at);
    U64 excessSoFar = 0;
    for (U32 at = 0, begin = 0; at < count; ++at) {
      excessSoFar += excess(at);
      const U32 end = at + 1 + static_cast<U32>(excessSoFar * (slots - count) / allExcess);
      visit(symbols[at], begin, end - begin);
      begin = end;
    }
  }
};

}  // namespace tpczip::detail::ans
