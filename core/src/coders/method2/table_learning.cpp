#include "coders/method2/tables.hpp"
#include "execution/loops.hpp"
#include "execution/segments.hpp"

namespace tpczip::detail::ans::method2 {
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

/// The counts of a context, or of several.
struct Histogram {
  U32* counts;
  U32 total = 0;
  U32 present = 0;
  U32 end = 0;  ///< After the last symbol that occurs.

  KOKKOS_FUNCTION explicit Histogram(U32* first) : counts(first) {
    for (U32 symbol = 0; symbol < kAlphabet; ++symbol) {
      total += counts[symbol];
      present += static_cast<U32>(counts[symbol] != 0);
      end = greater(end, counts[symbol] != 0 ? symbol + 1 : 0);
    }
  }

  /// What it would cost to code both with one table, in bits. A symbol that only one has costs the same as before.
  [[nodiscard]] KOKKOS_FUNCTION I64 costOfJoining(const Histogram& other) const {
    const auto lost = [](U32 a, U32 b) {
      return a == 0 || b == 0 ? 0 : (I64{a} + b) * logTwo(a + b) - a * logTwo(a) - b * logTwo(b);
    };
    I64 cost = lost(total, other.total);
    for (U32 symbol = 0; symbol < lesser(end, other.end); ++symbol) cost -= lost(counts[symbol], other.counts[symbol]);
    return cost >> kLogFractionBits;
  }

  KOKKOS_FUNCTION void add(const Histogram& other) {
    for (U32 symbol = 0; symbol < other.end; ++symbol) counts[symbol] += other.counts[symbol];
    total += other.total;
    end = greater(end, other.end);
    present = greater(present, other.present);
  }
};

/// The weights' squares add up to little over 16384, which keeps a description well below kMostDescriptionWords.
KOKKOS_INLINE_FUNCTION U32 describe(const Histogram& histogram, U32 slotBits, U16* words) {
  if (histogram.total == 0) return 0;
  // A rarer symbol costs less through the escape than its slot would cost the others.
  const U32 leastCount = histogram.total / (6U << slotBits) + 1;
  U32 present = 0;
  for (U32 symbol = 0; symbol < histogram.end; ++symbol)
    present += static_cast<U32>(histogram.counts[symbol] >= leastCount);
  DescriptionWriter writer(words);
  writer.put(present - 1, 8);
  for (U32 symbol = 0, expected = 0, previous = 0; present != 0; ++symbol) {
    if (histogram.counts[symbol] < leastCount) continue;
    const U32 weight = weightOf(histogram.counts[symbol], histogram.total);
    writer.putExpGolomb(symbol - expected, 0);
    writer.putExpGolomb(folded(weight - previous), 1);
    expected = symbol + 1;
    previous = weight;
    --present;
  }
  return writer.finish();
}

/// Leaves the counts of each run of contexts that share a table in its first, and marks that with a length.
void joinContexts(const Context& context, UnmanagedView<U32> counts, UnmanagedView<U32> lengths) {
  forEachTask(
      context, "tpczip::ans::joinContexts", kFields, KOKKOS_LAMBDA(U32 /*worker*/, U32 number) {
        const FieldTables field = FieldTables::of(number);
        Histogram run(&counts(field.firstContext * kContextStride));
        lengths(field.firstContext) = 1;
        for (U32 index = field.firstContext + 1; index < field.firstContext + field.contexts; ++index) {
          const Histogram next(&counts(index * kContextStride));
          const bool joins = run.costOfJoining(next) <= 16 + I64{2} * lesser(next.present, run.present);
          lengths(index) = joins ? 0 : 1;
          if (joins) {
            run.add(next);
          } else {
            run = next;
          }
        }
      });
}

}  // namespace

Scalar describeTables(const Context& context, UnmanagedView<U32> counts, const TableScratch& scratch,
                      UnmanagedView<U16> descriptions, UnmanagedView<U8> bytes) {
  const UnmanagedView<U32> lengths = scratch.lengths;
  const UnmanagedView<U32> starts = scratch.starts;
  joinContexts(context, counts, lengths);
  forEachTask(
      context, "tpczip::ans::describe", kContexts, KOKKOS_LAMBDA(U32 /*worker*/, U32 index) {
        if (lengths(index) == 0) return;
        lengths(index) = 2 * describe(Histogram(&counts(index * kContextStride)), FieldTables::holding(index).slotBits,
                                      &descriptions(index * kMostDescriptionWords));
      });
  Scalar total = scanLengths(context, lengths, starts);
  Kokkos::parallel_for(
      "tpczip::ans::packTables", RangePolicy(context.exec(), 0, kContexts), KOKKOS_LAMBDA(U32 index) {
        bytes(index) = static_cast<U8>(lengths(index) / 2);
        memcpy(&bytes(kContexts + starts(index)), &descriptions(index * kMostDescriptionWords), lengths(index));
      });
  return total;
}

}  // namespace tpczip::detail::ans::method2
