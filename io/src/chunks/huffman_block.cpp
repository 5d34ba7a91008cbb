#include "chunks/huffman_block.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace tpczip::detail {
namespace {

constexpr std::size_t kEndOfBlock = 256;
constexpr unsigned kLongestCode = 14;  // Four of them and the seven bits left over fit in one word.

constexpr unsigned kShortestMatch = 3;
constexpr unsigned kLongestMatch = 258;
constexpr std::size_t kAllSymbols = 286;
constexpr std::size_t kDistanceSymbols = 30;

using SymbolCounts = std::array<std::uint32_t, kAllSymbols>;
using CodeLengths = std::array<std::uint8_t, kAllSymbols>;

/// A match's length or distance: a symbol, and bits that follow its code.
struct Token {
  unsigned symbol;
  unsigned extra;
  unsigned extraBits;

  static Token of(unsigned value, unsigned keptBits, unsigned firstSymbol) {
    const unsigned extraBits = std::bit_width(value >> (keptBits + 1));
    return {firstSymbol + (extraBits << keptBits) + (value >> extraBits), value & ((1U << extraBits) - 1), extraBits};
  }
  static Token ofLength(unsigned length) {
    return length == kLongestMatch ? Token{kAllSymbols - 1, 0, 0} : of(length - kShortestMatch, 2, kEndOfBlock + 1);
  }
  static Token ofDistance(unsigned distance) { return of(distance - 1, 1, 0); }
};

/// Calls onMatch(length, distance), onFour(bytes) and onOne(byte) in order. A run of one byte is a match if it fills a
/// word, which one comparison finds.
template <class OnMatch, class OnFour, class OnOne>
[[gnu::always_inline]] inline void parse(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats,
                                         const OnMatch& onMatch, const OnFour& onFour, const OnOne& onOne) {
  const auto changes = [](const std::uint8_t* word) { return wordAt(word) ^ wordAt(word - 1); };
  const std::uint8_t* at = bytes.data();
  onOne(*at++);
  for (auto repeat = repeats.begin();; ++repeat) {
    const std::uint8_t* const end = bytes.data() + (repeat == repeats.end() ? bytes.size() : repeat->start);
    while (end - at >= 8) {
      if (changes(at) == 0) {
        unsigned length = 8;
        while (length < kLongestMatch && end - at >= length + 8) {
          const std::uint64_t changed = changes(at + length);
          if (changed != 0) {
            length += std::countr_zero(changed) / 8;
            break;
          }
          length += 8;
        }
        length = std::min(length, kLongestMatch);
        onMatch(Token::ofLength(length), Token{});
        at += length;
      } else {
        onFour(at);
        onFour(at + 4);
        at += 8;
      }
    }
    while (at != end) onOne(*at++);
    if (repeat == repeats.end()) return;
    for (unsigned left = repeat->length; left >= kShortestMatch;) {
      const unsigned length = std::min(left, kLongestMatch);
      onMatch(Token::ofLength(length), Token::ofDistance(repeat->distance));
      at += length;
      left -= length;
    }
  }
}

struct Tally {
  SymbolCounts symbols;
  SymbolCounts distances;
  std::size_t extraBits;

  [[nodiscard]] std::size_t bytesWith(const CodeLengths& symbolLengths, const CodeLengths& distanceLengths) const {
    const std::size_t bits = std::inner_product(symbols.begin(), symbols.end(), symbolLengths.begin(), extraBits);
    return (std::inner_product(distances.begin(), distances.end(), distanceLengths.begin(), bits) + 7) / 8;
  }
};

Tally tallyOf(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats) {
  Tally tally = {};
  std::array<SymbolCounts, 4> lanes = {};  // Equal neighbours would wait for one counter.
  parse(
      bytes, repeats,
      [&](const Token& length, const Token& distance) {
        ++lanes[0][length.symbol];
        ++tally.distances[distance.symbol];
        tally.extraBits += length.extraBits + distance.extraBits;
      },
      [&](const std::uint8_t* four) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) ++lanes[lane][four[lane]];
      },
      [&](std::uint8_t byte) { ++lanes[0][byte]; });
  for (const SymbolCounts& lane : lanes)
    std::ranges::transform(tally.symbols, lane, tally.symbols.begin(), std::plus());
  tally.symbols[kEndOfBlock] = 1;
  return tally;
}

/// Huffman's code lengths, with each symbol that occurs taken to do so at least `leastCount` times.
CodeLengths huffmanLengths(const SymbolCounts& counts, std::uint32_t leastCount) {
  struct Node {
    std::uint32_t weight;
    std::uint16_t symbol;
    std::uint16_t parent;
    std::uint8_t depth;
  };
  std::array<Node, 2 * kAllSymbols> nodes = {};
  std::uint16_t leaves = 0;
  for (std::uint16_t symbol = 0; symbol < kAllSymbols; ++symbol) {
    if (counts[symbol] != 0) nodes[leaves++] = {std::max(counts[symbol], leastCount), symbol, 0, 0};
  }
  std::ranges::sort(nodes.begin(), nodes.begin() + leaves, {},
                    [](const Node& node) { return std::pair(node.weight, node.symbol); });
  // Inner nodes arise in the order of their weights, so the lightest node heads one of two queues.
  std::size_t nextLeaf = 0;
  std::size_t nextInner = leaves;
  const auto root = static_cast<std::uint16_t>(2 * leaves - 2);
  for (std::uint16_t parent = leaves; parent <= root; ++parent) {
    for (int child = 0; child < 2; ++child) {
      const bool isLeaf =
          nextLeaf < leaves && (nextInner == parent || nodes[nextLeaf].weight <= nodes[nextInner].weight);
      Node& lightest = nodes[isLeaf ? nextLeaf++ : nextInner++];
      lightest.parent = parent;
      nodes[parent].weight += lightest.weight;
    }
  }
  CodeLengths lengths = {};
  for (std::size_t node = root; node-- != 0;) {
    nodes[node].depth = nodes[nodes[node].parent].depth + 1;
    if (node < leaves) lengths[nodes[node].symbol] = nodes[node].depth;
  }
  return lengths;
}

/// At least two symbols must occur.
CodeLengths limitedLengths(const SymbolCounts& counts) {
  for (std::uint32_t leastCount = std::reduce(counts.begin(), counts.end()) >> kLongestCode;;
       leastCount = 2 * leastCount + 1) {
    const CodeLengths lengths = huffmanLengths(counts, leastCount);
    if (std::ranges::max(lengths) <= kLongestCode) return lengths;
  }
}

/// Deflate packs bits from the lowest on, but codes from their highest.
std::uint32_t reversedBits(std::uint32_t code, unsigned length) {
  std::uint32_t reversed = 0;
  for (unsigned bit = 0; bit < length; ++bit) reversed = reversed << 1 | (code >> bit & 1);
  return reversed;
}

SymbolCounts canonicalCodes(const CodeLengths& lengths) {
  SymbolCounts codes = {};
  std::uint32_t code = 0;
  for (unsigned length = 1; length <= kLongestCode; ++length, code <<= 1) {
    for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
      if (lengths[symbol] == length) codes[symbol] = reversedBits(code++, length);
    }
  }
  return codes;
}

struct DeflateBits {
  std::uint8_t* out;
  std::uint64_t pending = 0;
  unsigned count = 0;

  void add(std::uint64_t bits, unsigned length) {
    pending |= bits << count;
    count += length;
  }

  void flush() {
    std::memcpy(out, &pending, sizeof pending);
    out += count / 8;
    pending >>= count & ~7U;
    count &= 7;
  }

  void put(std::uint64_t bits, unsigned length) {
    add(bits, length);
    flush();
  }
};

void writeCodeLengths(DeflateBits& bits, const CodeLengths& symbols, const CodeLengths& distances) {
  bits.put(0b100, 3);  // Not the last block; it has its own codes.
  bits.put(kAllSymbols - 257, 5);
  bits.put(kDistanceSymbols - 1, 5);
  bits.put(15, 4);  // 19 codes for lengths: none for the three kinds of run, and 4 bits for each of 0 to 15.
  for (int index = 0; index < 19; ++index) bits.put(index < 3 ? 0 : 4, 3);
  for (const std::uint8_t length : symbols) bits.put(reversedBits(length, 4), 4);
  for (const std::uint8_t length : std::span(distances).first(kDistanceSymbols)) bits.put(reversedBits(length, 4), 4);
}

// By value, so that the state stays in registers: a store of bytes could alias anything else.
DeflateBits writeCodes(DeflateBits bits, std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats,
                       const CodeLengths& lengths, const CodeLengths& distanceLengths) {
  const SymbolCounts codes = canonicalCodes(lengths);
  const SymbolCounts distanceCodes = canonicalCodes(distanceLengths);
  parse(
      bytes, repeats,
      [&](const Token& length, const Token& distance) {
        bits.add(codes[length.symbol], lengths[length.symbol]);
        bits.add(length.extra, length.extraBits);
        bits.add(distanceCodes[distance.symbol], distanceLengths[distance.symbol]);
        bits.put(distance.extra, distance.extraBits);
      },
      [&](const std::uint8_t* four) {
        std::uint64_t joined = 0;
        unsigned length = 0;
        for (std::size_t back = 4; back-- != 0;) {
          joined = joined << lengths[four[back]] | codes[four[back]];
          length += lengths[four[back]];
        }
        bits.put(joined, length);
      },
      [&](std::uint8_t byte) { bits.put(codes[byte], lengths[byte]); });
  bits.put(codes[kEndOfBlock], lengths[kEndOfBlock]);
  return bits;
}

}  // namespace

HuffmanBlock::HuffmanBlock(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats)
    : bytes_(bytes), repeats_(repeats) {
  const Tally tally = tallyOf(bytes, repeats);
  lengths_ = limitedLengths(tally.symbols);
  SymbolCounts distances = tally.distances;
  // A code needs two symbols, and a part without its repeats may have runs.
  ++distances[0];
  ++distances[1];
  distanceLengths_ = limitedLengths(distances);
  codedBytes_ = tally.bytesWith(lengths_, distanceLengths_);
}

std::size_t HuffmanBlock::codedBytes(std::span<const std::uint8_t> part) const {
  return tallyOf(part, {}).bytesWith(lengths_, distanceLengths_);
}

std::uint8_t* HuffmanBlock::write(std::uint8_t* out, bool isLast) const {
  DeflateBits bits = {out};
  writeCodeLengths(bits, lengths_, distanceLengths_);
  bits = writeCodes(bits, bytes_, repeats_, lengths_, distanceLengths_);
  // An empty stored block, whose length starts at a whole byte.
  bits.put(isLast ? 1 : 0, 3);
  bits.put(0, (8 - bits.count) % 8);
  bits.put(0xFFFF0000, 32);
  return bits.out;
}

}  // namespace tpczip::detail
