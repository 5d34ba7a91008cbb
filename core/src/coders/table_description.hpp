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

/// The symbols that a table has, and their slots. Any bytes give a valid table.
struct SlotShares {
  U8 symbols[kAlphabet];
  U16 masses[kAlphabet];  ///< The squared weights.
  U16 ends[kAlphabet];    ///< After each symbol's last slot.
  U32 count;
  U32 total;

  /// Each symbol gets one slot, and the rest go by how far its share is above that.
  template <class Crew>
  KOKKOS_INLINE_FUNCTION void read(const Crew& crew, const DescriptionReader& reader, U32 slots) {
    // A code's place is known only from the one before it.
    if (crew.isLeader()) readMasses(reader);
    crew.wait();
    const auto excess = [&](U32 at) -> U64 { return greater(masses[at] * slots, total) - total; };
    U64 allExcess = 0;
    crew.each(count, [&](U32 at) { allExcess += excess(at); });
    allExcess = crew.sum(allExcess);
    crew.scan(count, excess, [&](U32 at, U64 before, U64 own) {
      ends[at] = static_cast<U16>(at + 1 + (before + own) * (slots - count) / allExcess);
    });
  }

  [[nodiscard]] KOKKOS_FUNCTION U32 firstSlot(U32 at) const { return at == 0 ? 0 : ends[at - 1]; }
  [[nodiscard]] KOKKOS_FUNCTION U32 frequency(U32 at) const { return ends[at] - firstSlot(at); }

 private:
  KOKKOS_FUNCTION void readMasses(DescriptionReader reader) {
    U32 next = 0;
    U32 weight = 0;
    U32 at = 0;
    U32 sum = 0;
    for (const U32 stated = reader.take(8) + 1; at < stated && next < kAlphabet; ++at) {
      const U32 symbol = lesser(next + reader.takeExpGolomb(0), kAlphabet - 1);
      weight = clamped(weight + unfolded(reader.takeExpGolomb(1)), 1U, 255U);
      symbols[at] = static_cast<U8>(symbol);
      masses[at] = static_cast<U16>(weight * weight);
      sum += weight * weight;
      next = symbol + 1;
    }
    count = at;
    total = sum;
  }
};

}  // namespace tpczip::detail::ans
