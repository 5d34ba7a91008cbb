#include "coders/method2/tables.hpp"
#include "execution/crews.hpp"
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

/// The Exp-Golomb codes of one symbol of a description, the first in the lowest bits.
struct Code {
  U64 bits = 0;
  U32 length = 0;

  KOKKOS_FUNCTION void add(U32 value, U32 order) {
    const U32 shifted = value + (1U << order);
    const U32 top = topBit(shifted);
    bits |= U64{(2 * lowBits(shifted, top) + 1) << (top - order)} << length;
    length += 2 * top - order + 1;
  }
};

KOKKOS_INLINE_FUNCTION UnmanagedView<U32> countsOf(const UnmanagedView<U32>& histograms, U32 context) {
  return slice(histograms, context * kContextStride, kAlphabet);
}

/// Adds all histograms to the first, and sums that up. A task is a context.
struct SumHistograms {
  UnmanagedView<U32> histograms;
  UnmanagedView<CountSummary> summaries;

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 context, NothingShared& /*shared*/) const {
    U32* const counts = countsOf(histograms, context).data();
    for (std::size_t other = kTableEntries; other < histograms.size(); other += kTableEntries)
      crew.each(kAlphabet, [&](std::size_t symbol) { counts[symbol] += (counts + other)[symbol]; });
    CountSummary own{};
    crew.each(kAlphabet, [&](std::size_t symbol) {
      own.total += counts[symbol];
      own.present += static_cast<U32>(counts[symbol] != 0);
      own.end = greater(own.end, counts[symbol] != 0 ? static_cast<U32>(symbol) + 1 : 0);
    });
    const CountSummary all{crew.sum(own.total), crew.sum(own.present), crew.most(own.end)};
    if (crew.isLeader()) summaries(context) = all;
  }
};

/// Leaves the counts of each run of contexts that share a table in its first, and gives the others a total of 0.
/// A task is a field.
struct JoinContexts {
  UnmanagedView<U32> histograms;
  UnmanagedView<CountSummary> summaries;

  /// What it costs to code both with one table, in fixed point. A symbol that only one has costs the same as before.
  KOKKOS_INLINE_FUNCTION static I64 lost(U32 a, U32 b) {
    return a == 0 || b == 0 ? 0 : (I64{a} + b) * logTwo(a + b) - a * logTwo(a) - b * logTwo(b);
  }

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 number, NothingShared& /*shared*/) const {
    const FieldTables field = FieldTables::of(number);
    U32 first = field.firstContext;
    CountSummary run = summaries(first);
    for (U32 context = first + 1; context < field.firstContext + field.contexts; ++context) {
      const CountSummary next = summaries(context);
      U32* const joined = countsOf(histograms, first).data();
      const U32* const counts = countsOf(histograms, context).data();
      I64 saved = 0;
      crew.each(lesser(run.end, next.end), [&](std::size_t symbol) { saved += lost(joined[symbol], counts[symbol]); });
      const I64 cost = (lost(run.total, next.total) - crew.sum(saved)) >> kLogFractionBits;
      crew.wait();  // All have read the summaries.
      if (cost > 16 + I64{2} * lesser(next.present, run.present)) {
        first = context;
        run = next;
        continue;
      }
      crew.each(next.end, [&](std::size_t symbol) { joined[symbol] += counts[symbol]; });
      run = {run.total + next.total, greater(run.present, next.present), greater(run.end, next.end)};
      if (!crew.isLeader()) continue;
      summaries(first) = run;
      summaries(context).total = 0;
    }
  }
};

/// Writes the description of each context that has counts, and its length in bytes. The weights' squares add up to
/// little over 16384, which keeps it well below kMostDescriptionWords.
struct Describe {
  static constexpr U32 kCountBits = 8;

  UnmanagedView<U32> histograms;
  UnmanagedView<const CountSummary> summaries;
  UnmanagedView<U16> descriptions;
  UnmanagedView<U32> lengths;

  struct Shared {
    U32 words[kMostDescriptionWords / 2 + 2];
    U8 symbols[kAlphabet];
    U8 weights[kAlphabet];

    [[nodiscard]] KOKKOS_FUNCTION Code codeOf(U32 at) const {
      Code code;
      code.add(symbols[at] - (at == 0 ? 0 : symbols[at - 1] + 1U), 0);
      code.add(folded(weights[at] - (at == 0 ? 0U : weights[at - 1])), 1);
      return code;
    }
  };

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 context, Shared& shared) const {
    const CountSummary summary = summaries(context);
    if (summary.total == 0) {
      if (crew.isLeader()) lengths(context) = 0;
      return;
    }
    const UnmanagedView<U32> counts = countsOf(histograms, context);
    // A rarer symbol costs less through the escape than its slot would cost the others.
    const U32 leastCount = summary.total / (6U << FieldTables::holding(context).slotBits) + 1;
    crew.each(sizeof(shared.words) / sizeof(U32), [&](std::size_t at) { shared.words[at] = 0; });
    const U32 count = crew.scan(
        summary.end, [&](U32 symbol) { return static_cast<U32>(counts(symbol) >= leastCount); },
        [&](U32 symbol, U32 at, U32 isKept) {
          if (isKept == 0) return;
          shared.symbols[at] = static_cast<U8>(symbol);
          shared.weights[at] = static_cast<U8>(weightOf(counts(symbol), summary.total));
        });
    if (crew.isLeader()) crew.setBits(shared.words[0], count - 1);
    const U32 codeBits = crew.scan(
        count, [&](U32 at) { return shared.codeOf(at).length; },
        [&](U32 at, U32 before, U32 /*length*/) {
          const U32 first = kCountBits + before;
          const U64 bits = shared.codeOf(at).bits << first % 32;
          crew.setBits(shared.words[first / 32], static_cast<U32>(bits));
          crew.setBits(shared.words[first / 32 + 1], static_cast<U32>(bits >> 32));
        });
    const UnmanagedView<U16> words =
        slice(descriptions, context * kMostDescriptionWords, divideUp(kCountBits + codeBits, 16U));
    crew.each(lengthOf(words),
              [&](std::size_t at) { words(at) = static_cast<U16>(shared.words[at / 2] >> at % 2 * 16); });
    if (crew.isLeader()) lengths(context) = lengthOf(words) * sizeof(U16);
  }
};

/// Writes a context's entry of the directory, and its description behind that.
struct PackTables {
  UnmanagedView<const U8> descriptions;
  Segments places;
  UnmanagedView<U8> bytes;

  template <class Crew>
  KOKKOS_INLINE_FUNCTION void operator()(const Crew& crew, U32 context, NothingShared& /*shared*/) const {
    const U32 length = places.length(context);
    const U8* const from = slice(descriptions, context * kMostDescriptionWords * sizeof(U16), length).data();
    U8* const to = slice(bytes, kContexts + places.starts(context), length).data();
    if (crew.isLeader()) bytes(context) = static_cast<U8>(length / sizeof(U16));
    crew.each(length, [&](std::size_t at) { to[at] = from[at]; });
  }
};

}  // namespace

Scalar describeTables(const Context& context, UnmanagedView<U32> histograms, const TableScratch& scratch,
                      const LearningScratch& learning, UnmanagedView<U8> bytes) {
  forEachCrew(context, "tpczip::ans::sumHistograms", kContexts, 64, SumHistograms{histograms, learning.summaries});
  forEachCrew(context, "tpczip::ans::joinContexts", kFields, 128, JoinContexts{histograms, learning.summaries});
  forEachCrew<Describe::Shared>(context, "tpczip::ans::describe", kContexts, 64,
                                Describe{histograms, learning.summaries, learning.descriptions, scratch.lengths});
  Scalar total = scanLengths(context, scratch.lengths, scratch.starts);
  forEachCrew(context, "tpczip::ans::packTables", kContexts, 64,
              PackTables{viewAs<const U8>(learning.descriptions), {scratch.starts, kContexts}, bytes});
  return total;
}

}  // namespace tpczip::detail::ans::method2
