#include "coders/ans/tables.hpp"
#include "coders/ans/tokens.hpp"
#include "execution/loops.hpp"
#include "execution/segments.hpp"

namespace tpczip::detail::ans {
namespace {

constexpr int kLogFractionBits = 16;

KOKKOS_INLINE_FUNCTION U32 topBit(U32 value) {
  return 31 - static_cast<U32>(Kokkos::Experimental::countl_zero_builtin(value));
}

/// log2 of a positive number in fixed point, by a cubic.
KOKKOS_INLINE_FUNCTION I64 logTwo(U32 value) {
  const U32 whole = topBit(value);
  const I64 fraction = (value << (31 - whole)) >> 15 & 0xFFFF;
  const I64 bow = (fraction * (65536 - fraction)) >> 16;
  return (I64{whole} << kLogFractionBits) + fraction + ((bow * (27715 - ((fraction * 10440) >> 16))) >> 16);
}

KOKKOS_INLINE_FUNCTION U32 sumOfTable(const U32* counts) {
  U32 total = 0;
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol) total += counts[symbol];
  return total;
}

/// The square root of a count, which keeps as much of it as is not noise. Large tables are scaled down first.
KOKKOS_INLINE_FUNCTION U32 weightOf(U32 count, U32 total) {
  constexpr U32 kMostTotal = 16384;
  const auto fourfold = static_cast<U32>(U64{count} * 4 * kMostTotal / greater(total, kMostTotal));
  U32 root = 0;
  for (U32 bit = 256; bit != 0; bit /= 2) root += (root + bit) * (root + bit) <= fourfold ? bit : 0;
  return greater((root + 1) / 2, 1U);
}

class DescriptionWriter {
 public:
  KOKKOS_FUNCTION explicit DescriptionWriter(U16* words) : words_(words) {}

  KOKKOS_FUNCTION void put(U32 value, U32 bits) {
    pending_ |= value << pendingBits_;
    pendingBits_ += bits;
    if (pendingBits_ < 16) return;
    words_[length_++] = static_cast<U16>(pending_);
    pending_ >>= 16;
    pendingBits_ -= 16;
  }

  KOKKOS_FUNCTION void putExpGolomb(U32 value, U32 order) {
    const U32 shifted = value + (1U << order);
    const U32 bits = topBit(shifted);
    put(1U << (bits - order), bits - order + 1);
    put(lowBits(shifted, bits), bits);
  }

  /// Returns the number of words.
  KOKKOS_FUNCTION U32 finish() {
    put(0, 15);
    return length_;
  }

 private:
  U16* words_;
  U32 length_ = 0;
  U32 pending_ = 0;
  U32 pendingBits_ = 0;
};

/// The weights' squares add up to little over 16384, which keeps a description well below kMostDescriptionWords.
KOKKOS_INLINE_FUNCTION U32 describe(const U32* counts, U32 total, U16* words) {
  if (total == 0) return 0;
  // A rarer symbol costs less through the escape than its slot would cost the others.
  const U32 leastCount = total / 5632 + 1;
  U32 present = 0;
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol) present += static_cast<U32>(counts[symbol] >= leastCount);
  DescriptionWriter writer(words);
  writer.put(present - 1, 8);
  for (U32 symbol = 0, expected = 0, previous = 0; present != 0; ++symbol) {
    if (counts[symbol] < leastCount) continue;
    const U32 weight = weightOf(counts[symbol], total);
    writer.putExpGolomb(symbol - expected, 0);
    writer.putExpGolomb(zigzag<32>(weight - previous), 1);
    expected = symbol + 1;
    previous = weight;
    --present;
  }
  return writer.finish();
}

/// How many bits a context saves with a table of its own, against the table of its whole field.
KOKKOS_INLINE_FUNCTION I64 savedBits(const U32* counts, U32 total, const U32* fieldCounts) {
  I64 saved = total * (logTwo(sumOfTable(fieldCounts)) - logTwo(total));
  for (U32 symbol = 0; symbol < kAlphabet; ++symbol) {
    if (counts[symbol] != 0) saved += counts[symbol] * (logTwo(counts[symbol]) - logTwo(fieldCounts[symbol]));
  }
  return saved >> kLogFractionBits;
}

/// Sets each shared table's counts to the sum of the contexts whose `lengths` are 0.
void sumSharedCounts(const Context& context, UnmanagedView<U32> counts, UnmanagedView<const U32> lengths) {
  forEachTeam(
      context, "tpczip::ans::sharedCounts", kFields, {kAlphabet}, KOKKOS_LAMBDA(const Team& team) {
        const TableGroup group = TableGroup::ofField(team.league_rank());
        const auto shared = slice(counts, U64{group.shared} * kTableStride, kAlphabet);
        acrossTeam(team, kAlphabet, [&](U32 symbol) { shared(symbol) = 0; });
        for (std::size_t table = group.first; table < group.shared; ++table) {
          if (lengths(table) != 0) continue;
          acrossTeam(team, kAlphabet, [&](U32 symbol) { shared(symbol) += counts(table * kTableStride + symbol); });
        }
      });
}

}  // namespace

Scalar describeTables(const Context& context, UnmanagedView<U32> counts, const TableScratch& scratch,
                      UnmanagedView<U16> descriptions, UnmanagedView<U8> bytes) {
  const UnmanagedView<U32> lengths = scratch.lengths;
  context.fill(lengths, 0);
  sumSharedCounts(context, counts, lengths);
  forEach(
      context, "tpczip::ans::describeOwn", kTables, KOKKOS_LAMBDA(std::size_t table) {
        const std::size_t shared = TableGroup::ofTable(table).shared;
        const U32* const own = &counts(table * kTableStride);
        const U32 total = sumOfTable(own);
        if (table == shared || total == 0) return;
        const U32 words = describe(own, total, &descriptions(table * kMostDescriptionWords));
        if (savedBits(own, total, &counts(shared * kTableStride)) > I64{words} * 16) lengths(table) = words;
      });
  sumSharedCounts(context, counts, lengths);
  forEach(
      context, "tpczip::ans::describeShared", kFields, KOKKOS_LAMBDA(U32 field) {
        const std::size_t table = TableGroup::ofField(field).shared;
        const U32* const shared = &counts(table * kTableStride);
        lengths(table) = describe(shared, sumOfTable(shared), &descriptions(table * kMostDescriptionWords));
      });

  const UnmanagedView<U32> starts = scratch.starts;
  Scalar total = scanLengths(context, lengths, starts);
  const auto words = viewAs<U16>(slice(bytes, kDirectoryBytes, bytes.size() - kDirectoryBytes));
  context.fill(bytes, 0);
  forEach(
      context, "tpczip::ans::packTables", kTables, KOKKOS_LAMBDA(std::size_t table) {
        bytes(table) = static_cast<U8>(lengths(table));
        for (U32 word = 0; word < lengths(table); ++word)
          words(starts(table) + word) = descriptions(table * kMostDescriptionWords + word);
      });
  return total;
}

}  // namespace tpczip::detail::ans
