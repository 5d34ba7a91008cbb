#include "chunks/match_blocks.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tpczip::detail {
namespace {

// The bytes by which an earlier place is looked up. Only rows with many clusters gain from the long key.
constexpr unsigned kShortKey = 3;
constexpr unsigned kLongKey = 7;
constexpr unsigned kMostEqualInWord = 7;
constexpr std::size_t kComparedAtOnce = 16;

constexpr unsigned kHeads = 512;
constexpr unsigned kHeadOfNoLength = 256 - kShortestMatch;
constexpr unsigned kNoDistance = kDistanceSymbols;

/// The distances beyond 256 share a symbol in groups of 128.
constexpr unsigned groupOfDistance(unsigned distance) { return std::min(distance, 256 + (distance + 127) / 128); }

constexpr auto kSymbolOfGroup = [] {
  std::array<std::uint8_t, groupOfDistance(kFarthestMatch) + 1> symbols = {kNoDistance};
  for (unsigned distance = 1; distance <= kFarthestMatch; distance += distance < 512 ? 1 : 128) {
    symbols[groupOfDistance(distance)] = MatchField::ofDistance(distance).symbol;
  }
  return symbols;
}();

std::size_t slotOf(std::uint64_t word, unsigned keyBytes) {
  return word * (0x9E3779B97F4A7C15 << (64 - 8 * keyBytes)) >> (64 - MatchCoder::kHashBits);
}

/// All ones if it holds. Compilers would turn a plain choice into a branch.
unsigned maskIf(bool condition) { return 0U - static_cast<unsigned>(condition); }

/// `kMostEqualInWord` at most.
unsigned equalBytesIn(std::uint64_t difference) {
  return static_cast<unsigned>(std::countr_zero(difference | std::uint64_t{1} << 63)) / 8;
}

/// Where the next word differs from an earlier one. That is at once if deflate has no such distance.
std::uint64_t differenceAt(const std::uint8_t* at, unsigned distance) {
  return (wordAt(at) ^ wordAt(at - distance)) | (distance - 1 < kFarthestMatch ? 0 : 1);
}

/// Less than `kComparedAtOnce`.
unsigned shortMatchLength(const std::uint8_t* at, unsigned distance) {
  const std::uint64_t first = differenceAt(at, distance);
  const std::uint64_t second = wordAt(at + 8) ^ wordAt(at + 8 - distance);
  return equalBytesIn(first) + ((1 + equalBytesIn(second)) & maskIf(first == 0));
}

unsigned bytesOfStep(unsigned length) { return 1 + ((length - 1) & maskIf(length >= kShortestMatch)); }

unsigned longMatchLength(const std::uint8_t* at, unsigned distance, std::size_t bytesLeft) {
  unsigned length = 0;
  for (; length < kLongestMatch && length + 8 <= bytesLeft; length += 8) {
    const std::uint64_t difference = differenceAt(at + length, distance);
    if (difference != 0) return std::min(length + equalBytesIn(difference), kLongestMatch);
  }
  return std::min(length, kLongestMatch);
}

MatchField fieldOfHead(unsigned head) {
  return head < kEndOfBlock ? MatchField{head, 0, 0} : MatchField::ofLength(head - kHeadOfNoLength);
}

unsigned extraBitsOfDistance(unsigned symbol) { return std::max(symbol / 2, 1U) - 1; }

}  // namespace

Slope::Slope(std::span<const std::uint8_t> bytes) {
  unsigned up = 0;
  unsigned down = 0;
  for (std::size_t at = 1; at < bytes.size(); ++at) {
    up += bytes[at] > bytes[at - 1] ? 1 : 0;
    down += bytes[at] < bytes[at - 1] ? 1 : 0;
  }
  climbs = up > 2 * down;
  isSteep = up + down > bytes.size() * 3 / 5;
}

void MatchCoder::forget() {
  seenShort_.fill(0);
  seenLong_.fill(0);
}

bool MatchCoder::hasManyMatches(std::span<const std::uint8_t> sample) {
  constexpr unsigned kKey = 4;
  seenShort_.fill(0);
  std::size_t matches = 0;
  for (std::size_t at = 0; at + 8 <= sample.size(); ++at) {
    const std::size_t earlier =
        std::exchange(seenShort_[slotOf(wordAt(&sample[at]), kKey)], static_cast<std::uint16_t>(at));
    matches += (wordAt(&sample[at]) ^ wordAt(&sample[earlier])) << (64 - 8 * kKey) == 0 ? 1 : 0;
  }
  return matches > sample.size() / 24;
}

inline MatchCoder::Step MatchCoder::Step::of(std::uint8_t byte, unsigned length, unsigned distance) {
  const unsigned isMatch = maskIf(length >= kShortestMatch);
  return {static_cast<std::uint16_t>(((kHeadOfNoLength + length) & isMatch) | (byte & ~isMatch)),
          static_cast<std::uint16_t>(distance & isMatch)};
}

// Where steps are short, it is quicker to try all places side by side than to wait for each step's length.
MatchCoder::Step* MatchCoder::searchEachPlace(std::span<const std::uint8_t> bytes, std::size_t& at, Step* step) {
  constexpr std::size_t kKeysInWord = 4;
  std::array<std::uint16_t, kStretch> distances;
  std::array<std::uint8_t, kStretch> lengths;
  while (at + kStretch + kComparedAtOnce <= bytes.size() && step < &steps_[kBlockSteps]) {
    const std::uint8_t* const first = &bytes[at];
    const std::size_t firstPlace = at;
    for (std::size_t group = 0; group < kStretch; group += kKeysInWord) {
      const std::uint64_t word = wordAt(first + group);
      for (std::size_t key = 0; key < kKeysInWord; ++key) {
        const auto place = static_cast<std::uint16_t>(firstPlace + group + key);
        distances[group + key] = place - std::exchange(seenShort_[slotOf(word >> 8 * key, kShortKey)], place);
      }
    }
    for (std::size_t index = 0; index < kStretch; ++index) {
      lengths[index] = equalBytesIn(differenceAt(first + index, distances[index]));
    }
    std::size_t index = 0;
    while (index < kStretch) {
      unsigned length = lengths[index];
      if (length == kMostEqualInWord) [[unlikely]] {
        length = longMatchLength(first + index, distances[index], bytes.size() - firstPlace - index);
      }
      *step++ = Step::of(first[index], length, distances[index]);
      index += bytesOfStep(length);
    }
    at += index;
  }
  return step;
}

MatchCoder::Step* MatchCoder::searchEachStep(std::span<const std::uint8_t> bytes, std::size_t& at, Step* step) {
  constexpr unsigned kBehind = 3;  // Of the places within a match, only the last are remembered.
  std::size_t next = at;
  while (next < std::min<std::size_t>(kBehind, bytes.size())) *step++ = {bytes[next++], 0};
  while (next + kComparedAtOnce <= bytes.size() && step < &steps_[kBlockSteps]) {
    const std::uint8_t* const here = &bytes[next];
    const auto place = static_cast<std::uint16_t>(next);
    // All is read before the first store, since a processor may hold a load back until it knows where stores go.
    std::array<std::uint64_t, kBehind + 1> words;
    for (unsigned back = 0; back <= kBehind; ++back) words[back] = wordAt(here - back);
    const unsigned toShort = static_cast<std::uint16_t>(place - seenShort_[slotOf(words[0], kShortKey)]);
    const unsigned toLong = static_cast<std::uint16_t>(place - seenLong_[slotOf(words[0], kLongKey)]);
    unsigned ofShort = shortMatchLength(here, toShort);
    unsigned ofLong = shortMatchLength(here, toLong);
    for (unsigned back = kBehind + 1; back-- != 0;) {
      seenShort_[slotOf(words[back], kShortKey)] = seenLong_[slotOf(words[back], kLongKey)] = place - back;
    }
    if (std::max(ofShort, ofLong) == kComparedAtOnce - 1) [[unlikely]] {
      ofShort = longMatchLength(here, toShort, bytes.size() - next);
      ofLong = toLong == toShort ? 0 : longMatchLength(here, toLong, bytes.size() - next);
    }
    const unsigned length = std::max(ofShort, ofLong);
    *step++ = Step::of(*here, length, toShort ^ ((toShort ^ toLong) & maskIf(ofLong > ofShort)));
    next += bytesOfStep(length);
  }
  at = next;
  return step;
}

MatchCoder::Found MatchCoder::search(std::span<const std::uint8_t> bytes, std::size_t start, const Slope& slope) {
  std::size_t at = start;
  Step* step = slope.isSteep ? searchEachPlace(bytes, at, steps_.data()) : steps_.data();
  step = searchEachStep(bytes, at, step);
  while (at < bytes.size() && step < &steps_[kBlockSteps]) *step++ = {bytes[at++], 0};
  return {{steps_.data(), step}, at};
}

SymbolTally MatchCoder::tallyOf(std::span<const Step> steps) {
  std::array<std::uint32_t, kHeads> heads = {};
  std::array<std::uint32_t, kSymbolOfGroup.size()> groups = {};
  for (const Step step : steps) {
    ++heads[step.head];
    ++groups[groupOfDistance(step.distance)];
  }
  SymbolTally tally;
  for (unsigned head = 0; head < kHeads; ++head) {
    const MatchField field = fieldOfHead(head);
    tally.symbols[field.symbol] += heads[head];
    tally.extraBits += heads[head] * field.extraBits;
  }
  for (unsigned group = 1; group < groups.size(); ++group) {
    tally.distances[kSymbolOfGroup[group]] += groups[group];
    tally.extraBits += groups[group] * extraBitsOfDistance(kSymbolOfGroup[group]);
  }
  return tally;
}

DeflateBits MatchCoder::writeSteps(DeflateBits bits, std::span<const Step> steps, const BlockCode& code) {
  struct Bits {
    std::uint32_t value;
    std::uint16_t extraMask;
    std::uint8_t codeLength;
    std::uint8_t length;  ///< With the extra bits.
  };
  const auto bitsOf = [](std::uint32_t value, unsigned codeLength, unsigned extraBits) {
    return Bits{value, static_cast<std::uint16_t>((1U << extraBits) - 1), static_cast<std::uint8_t>(codeLength),
                static_cast<std::uint8_t>(codeLength + extraBits)};
  };
  const SymbolCounts codes = canonicalCodes(code.lengths);
  const SymbolCounts distanceCodes = canonicalCodes(code.distanceLengths);
  std::array<Bits, kHeads> heads = {};
  std::array<Bits, kDistanceSymbols + 1> distances = {};
  for (unsigned head = 0; head < kHeads; ++head) {
    const auto [symbol, extra, extraBits] = fieldOfHead(head);
    heads[head] = bitsOf(codes[symbol] | extra << code.lengths[symbol], code.lengths[symbol], extraBits);
  }
  for (unsigned symbol = 0; symbol < kDistanceSymbols; ++symbol) {
    distances[symbol] = bitsOf(distanceCodes[symbol], code.distanceLengths[symbol], extraBitsOfDistance(symbol));
  }
  for (const Step step : steps) {
    const Bits& head = heads[step.head];
    const Bits& distance = distances[kSymbolOfGroup[groupOfDistance(step.distance)]];
    const std::uint64_t tail = distance.value | ((step.distance - 1U) & distance.extraMask) << distance.codeLength;
    bits.put(head.value | tail << head.length, head.length + distance.length);
  }
  bits.put(codes[kEndOfBlock], code.lengths[kEndOfBlock]);
  return bits;
}

bool MatchCoder::beats(std::span<const std::uint8_t> sample, std::size_t limit) {
  if (!hasManyMatches(sample)) return false;
  forget();
  const SymbolTally tally = tallyOf(search(sample, 0, Slope(sample)).steps);
  return BlockCode(tally).bytesFor(tally) < limit;
}

void MatchCoder::write(std::span<const std::uint8_t> bytes, const Slope& slope, DeflateBits& bits) {
  forget();
  for (std::size_t start = 0; start < bytes.size();) {
    const Found found = search(bytes, start, slope);
    const SymbolTally tally = tallyOf(found.steps);
    const BlockCode code(tally);
    if (code.bytesFor(tally) < found.end - start) {
      code.writeHeader(bits);
      bits = writeSteps(bits, found.steps, code);
    } else {
      bits.putStored(bytes.subspan(start, found.end - start));
    }
    start = found.end;
  }
}

}  // namespace tpczip::detail
