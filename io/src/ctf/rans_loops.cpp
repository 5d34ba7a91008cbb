#include "ctf/rans_loops.hpp"

// A compiler for a GPU must not see vector instructions.
#if defined(__CUDACC__) || defined(__HIP__) || defined(SYCL_LANGUAGE_VERSION)

namespace tpczip::detail::ctf {

RansLoops fastestRansLoops() { return {&decodeValues, &encodeValues, &swapEachWord}; }

}  // namespace tpczip::detail::ctf

#else

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "tpczip/internal/vector_bits.hpp"

// Sixteen states gain nothing from over 256 bits: each step must wait for the division of the one before.
#define HWY_DISABLED_TARGETS ((HWY_AVX2 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_DISABLE_PCLMUL_AES
#define HWY_WANT_SSE4 1
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ctf/rans_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tpczip::detail::ctf::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR || !HWY_HAVE_FLOAT64

constexpr auto decodeForTarget = &decodeValues;
constexpr auto encodeForTarget = &encodeValues;

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kStatesInLanes = 16;
/// The states of ANS 1.0 stay below 2^52, so that all of the encoder's step is exact in doubles.
constexpr int kStateBits = 52;

using StateLanes = hn::CappedTag<std::uint64_t, kSlackWords / 2>;
using WordLanes = hn::Repartition<std::uint32_t, StateLanes>;
using States = hn::Vec<StateLanes>;
constexpr std::size_t kLanes = hn::MaxLanes(StateLanes());

bool suitsLanes(const RansStates& coder) {
  return coder.states.size() == kStatesInLanes && coder.lowest == std::uint64_t{1} << (kStateBits - 32);
}

/// For a set of lanes, which words go between their low halves and the data. Highway's own `CompressStore` is far
/// slower where GCC copies its table for each call.
struct WordMoves {
  std::array<std::int32_t, 2 * kLanes> given;
  std::array<std::int32_t, 2 * kLanes> taken;
};
alignas(64) constexpr auto kWordMoves = [] {
  std::array<WordMoves, 1U << kLanes> moves{};
  for (std::size_t set = 0; set < moves.size(); ++set) {
    for (std::size_t lane = 0, rank = 0; lane < kLanes; ++lane) {
      if ((set >> lane & 1) == 0) continue;
      moves[set].given[rank] = static_cast<std::int32_t>(2 * lane);
      moves[set].taken[2 * lane] = static_cast<std::int32_t>(2 * kLanes - ++rank);
    }
  }
  return moves;
}();

HWY_INLINE unsigned setOf(hn::Mask<StateLanes> mask) {
  std::array<std::uint8_t, 8> bits;
  hn::StoreMaskBits(StateLanes(), mask, bits.data());
  return bits[0];
}

/// The symbols of every other slot, one in each 128 bits.
template <class Lanes>
HWY_INLINE hn::Vec<Lanes> symbolsOf(Lanes lanes, const SlotGroup* groups, const std::uint64_t* slots) {
  if constexpr (hn::MaxLanes(Lanes()) == 2) {
    const hn::Repartition<std::uint32_t, Lanes> words;
    return hn::BitCast(lanes, hn::Load(words, &symbolOfSlot(groups, *slots)->range.start));
  } else {
    const hn::Half<Lanes> half;
    return hn::Combine(lanes, symbolsOf(half, groups, slots + 2), symbolsOf(half, groups, slots));
  }
}

HWY_INLINE States decodeStep(States states, States slots, States ranges, int bits, const std::uint32_t*& data) {
  const StateLanes lanes;
  const WordLanes words;
  const States quotient = hn::ShiftRightSame(states, bits);
  const auto frequency = hn::BitCast(words, hn::ShiftRight<32>(ranges));
  const States low = hn::MulEven(hn::BitCast(words, quotient), frequency);
  const States high = hn::ShiftLeft<32>(hn::MulEven(hn::BitCast(words, hn::ShiftRight<32>(quotient)), frequency));
  const States next = hn::Add(hn::Add(low, hn::Sub(slots, hn::And(ranges, hn::Set(lanes, 0xFFFFFFFF)))), high);

  const auto takes = hn::Eq(hn::ShiftRight<kStateBits - 32>(next), hn::Zero(lanes));
  const unsigned set = setOf(takes);
  const auto taken = hn::TableLookupLanes(hn::LoadU(words, data - 2 * kLanes),
                                          hn::SetTableIndices(words, kWordMoves[set].taken.data()));
  data -= std::popcount(set);
  return hn::IfThenElse(takes, hn::BitCast(lanes, hn::OddEven(hn::BitCast(words, hn::ShiftLeft<32>(next)), taken)),
                        next);
}

void decodeForTarget(StripDecoding& decoding, std::span<std::uint32_t> values) {
  const std::size_t whole = suitsLanes(decoding.coder) ? values.size() / kStatesInLanes * kStatesInLanes : 0;
  if (whole == 0) return decodeValues(decoding, values);
  const StateLanes lanes;
  const hn::Rebind<std::uint32_t, StateLanes> valueLanes;
  const hn::RebindToSigned<StateLanes> signedLanes;
  const auto bits = static_cast<int>(decoding.coder.bits);
  const States lastSlot = hn::Set(lanes, (std::uint64_t{1} << bits) - 1);
  const std::int64_t firstEscape = decoding.escape->range.start;
  const SlotGroup* const groups = decoding.groups;
  const std::uint32_t* data = decoding.data;
  HWY_ALIGN std::array<std::uint64_t, kStatesInLanes> states;
  HWY_ALIGN std::array<std::uint64_t, kStatesInLanes> slots;
  HWY_ALIGN std::array<std::uint64_t, kStatesInLanes> ranges;
  std::ranges::copy(decoding.coder.states, states.begin());
  for (std::uint32_t* next = values.data(); next != values.data() + whole; next += kStatesInLanes) {
    // All symbols are looked up before the first step, so that the waits for them overlap.
    States escapes = hn::Zero(lanes);  // Negative where a slot is the escape's.
    HWY_UNROLL(8)
    for (std::size_t lane = 0; lane < kStatesInLanes; lane += kLanes) {
      const States own = hn::And(hn::Load(lanes, &states[lane]), lastSlot);
      hn::Store(own, lanes, &slots[lane]);
      escapes = hn::Or(escapes, hn::Sub(hn::Set(lanes, firstEscape - 1), own));
    }
    asm("" : "+m"(slots));  // Loading a slot is cheaper than taking it out of its vector.
    HWY_UNROLL(8)
    for (std::size_t lane = 0; lane < kStatesInLanes; lane += kLanes) {
      const States even = symbolsOf(lanes, groups, &slots[lane]);
      const States odd = symbolsOf(lanes, groups, &slots[lane + 1]);
      hn::Store(hn::InterleaveLower(lanes, even, odd), lanes, &ranges[lane]);
      hn::StoreU(hn::TruncateTo(valueLanes, hn::InterleaveUpper(lanes, even, odd)), valueLanes, next + lane);
    }
    HWY_UNROLL(8)
    for (std::size_t lane = 0; lane < kStatesInLanes; lane += kLanes) {
      const auto load = [&](const auto& all) HWY_ATTR { return hn::Load(lanes, &all[lane]); };
      hn::Store(decodeStep(load(states), load(slots), load(ranges), bits, data), lanes, &states[lane]);
    }
    if (hn::AllFalse(signedLanes, hn::Lt(hn::BitCast(signedLanes, escapes), hn::Zero(signedLanes)))) [[likely]]
      continue;
    for (std::size_t lane = 0; lane < kStatesInLanes; ++lane) {
      if (std::cmp_greater_equal(slots[lane], firstEscape)) *decoding.escaped++ = next + lane;
    }
  }
  std::ranges::copy(states, decoding.coder.states.begin());
  decoding.data = data;
  decodeValues(decoding, values.subspan(whole));
}

HWY_INLINE States encodeStep(States states, States ranges, int bits, std::uint32_t*& data) {
  const StateLanes lanes;
  const WordLanes words;
  const hn::RebindToSigned<StateLanes> signedLanes;
  const hn::RebindToFloat<StateLanes> reals;
  // The double 2^52 + n has the number n in its low bits.
  const auto bias = hn::Set(reals, 0x1p52);
  const States biasBits = hn::BitCast(lanes, bias);
  const States lowWord = hn::Set(lanes, 0xFFFFFFFF);

  const States frequency = hn::ShiftRight<32>(ranges);
  const States limit = hn::ShiftLeftSame(frequency, kStateBits - bits);
  const auto gives = hn::RebindMask(
      lanes, hn::Gt(hn::BitCast(signedLanes, states), hn::BitCast(signedLanes, hn::Sub(limit, hn::Set(lanes, 1)))));
  const unsigned set = setOf(gives);
  const auto moves = hn::SetTableIndices(words, kWordMoves[set].given.data());
  hn::StoreU(hn::TableLookupLanes(hn::BitCast(words, states), moves), words, data);
  data += std::popcount(set);
  const States kept = hn::Or(hn::IfThenElse(gives, hn::ShiftRight<32>(states), states), biasBits);

  // x / f * M + x % f + start is x / f * (M - f) + x + start.
  const auto divisor = hn::Sub(hn::BitCast(reals, hn::Or(frequency, biasBits)), bias);
  const auto quotient = hn::Floor(hn::Div(hn::Sub(hn::BitCast(reals, kept), bias), divisor));
  const auto others = hn::Sub(hn::Set(reals, static_cast<double>(1U << bits)), divisor);
  const auto next = hn::MulAdd(quotient, others, hn::BitCast(reals, hn::Add(kept, hn::And(ranges, lowWord))));
  return hn::Xor(hn::BitCast(lanes, next), biasBits);
}

std::uint32_t* encodeForTarget(const RansStates& coder, ValueIndex& index, std::span<const std::uint32_t> values,
                               std::uint32_t* data) {
  const std::size_t groups = suitsLanes(coder) ? values.size() / kStatesInLanes : 0;
  data = encodeValues(coder, index, values.subspan(groups * kStatesInLanes), data);
  if (groups == 0) return data;

  // The steps mostly wait for their divisions, and meanwhile the ranges of a later group are looked up.
  constexpr std::size_t kGroupsAhead = 4;
  const StateLanes lanes;
  const ValueIndex::Finder rangeOf = index.finder();
  const auto bits = static_cast<int>(coder.bits);
  HWY_ALIGN std::array<std::array<std::uint64_t, kStatesInLanes>, 2 * kGroupsAhead> ranges;
  HWY_ALIGN std::array<std::uint64_t, kStatesInLanes> states;
  std::ranges::copy(coder.states, states.begin());
  const std::uint32_t* next = values.data() + groups * kStatesInLanes;
  for (std::size_t group = 0; group < groups + kGroupsAhead; ++group) {
    if (group < groups) {
      HWY_UNROLL(16)
      for (std::uint64_t& range : ranges[group % ranges.size()]) range = std::bit_cast<std::uint64_t>(rangeOf(*--next));
    }
    if (group < kGroupsAhead) continue;
    HWY_UNROLL(8)
    for (std::size_t lane = 0; lane < kStatesInLanes; lane += kLanes) {
      const States own = hn::Load(lanes, &ranges[(group - kGroupsAhead) % ranges.size()][lane]);
      hn::Store(encodeStep(hn::Load(lanes, &states[lane]), own, bits, data), lanes, &states[lane]);
    }
  }
  std::ranges::copy(states, coder.states.begin());
  return data;
}

#endif

void swapForTarget(std::span<std::uint32_t> words) { swapEachWord(words); }

[[maybe_unused]] constexpr RansLoops kLoops{decodeForTarget, encodeForTarget, swapForTarget};

}  // namespace
}  // namespace tpczip::detail::ctf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tpczip::detail::ctf {

RansLoops fastestRansLoops() {
#if HWY_TARGETS & HWY_AVX2
  if (widestVectorBits() >= 256) return N_AVX2::kLoops;
#endif
  return HWY_STATIC_DISPATCH(kLoops);
}

}  // namespace tpczip::detail::ctf
#endif

#endif
