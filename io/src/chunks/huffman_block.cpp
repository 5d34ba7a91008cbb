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

constexpr std::size_t kAllSymbols = 286;

using SymbolCounts = std::array<std::uint32_t, kAllSymbols>;
using CodeLengths = std::array<std::uint8_t, kAllSymbols>;

/// A match at distance 1.
struct Run {
  unsigned extraBits;
  unsigned symbol;
  unsigned extra;

  /// From 8 to 256 bytes.
  explicit Run(unsigned length)
      : extraBits(std::bit_width(length - 3) - 3),
        symbol(kEndOfBlock + 1 + 4 * extraBits + ((length - 3) >> extraBits)),
        extra((length - 3) & ((1U << extraBits) - 1)) {}

  /// After its code come the extra bits, and a 0 for the distance.
  [[nodiscard]] unsigned rawBits() const { return extraBits + 1; }
};

/// Calls onRun(run), onFour(bytes) and onOne(byte) in order. Runs are whole words, which one comparison finds.
template <class OnRun, class OnFour, class OnOne>
[[gnu::always_inline]] inline void parseRuns(std::span<const std::uint8_t> bytes, const OnRun& onRun,
                                             const OnFour& onFour, const OnOne& onOne) {
  if (bytes.empty()) return;
  const std::uint8_t* at = bytes.data();
  const std::uint8_t* const end = at + bytes.size();
  const auto repeats = [](const std::uint8_t* word) { return std::memcmp(word, word - 1, 8) == 0; };
  for (onOne(*at++); end - at >= 8;) {
    if (repeats(at)) {
      unsigned length = 8;
      while (length < 256 && end - at >= length + 8 && repeats(at + length)) length += 8;
      onRun(Run(length));
      at += length;
    } else {
      onFour(at);
      onFour(at + 4);
      at += 8;
    }
  }
  while (at != end) onOne(*at++);
}

/// Adds the bits of runs that no code holds to `rawBits`.
SymbolCounts countSymbols(std::span<const std::uint8_t> bytes, std::size_t& rawBits) {
  std::array<SymbolCounts, 4> lanes = {};  // Equal neighbours would wait for one counter.
  parseRuns(
      bytes,
      [&](const Run& run) {
        ++lanes[0][run.symbol];
        rawBits += run.rawBits();
      },
      [&](const std::uint8_t* four) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) ++lanes[lane][four[lane]];
      },
      [&](std::uint8_t byte) { ++lanes[0][byte]; });
  for (std::size_t symbol = 0; symbol < kEndOfBlock; ++symbol) {
    lanes[0][symbol] += lanes[1][symbol] + lanes[2][symbol] + lanes[3][symbol];
  }
  lanes[0][kEndOfBlock] = 1;
  return lanes[0];
}

std::size_t bytesFor(const SymbolCounts& counts, const CodeLengths& lengths, std::size_t rawBits) {
  return (std::inner_product(counts.begin(), counts.end(), lengths.begin(), rawBits) + 7) / 8;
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

void writeCodeLengths(DeflateBits& bits, const CodeLengths& lengths) {
  bits.put(0b100, 3);  // Not the last block; it has its own codes.
  bits.put(29, 5);     // 286 symbols,
  bits.put(1, 5);      // 2 distances, of which runs use the first,
  bits.put(15, 4);     // and 19 codes for lengths: none for the three kinds of run, and 4 bits for each of 0 to 15.
  for (int index = 0; index < 19; ++index) bits.put(index < 3 ? 0 : 4, 3);
  for (const std::uint8_t length : lengths) bits.put(reversedBits(length, 4), 4);
  for (int distance = 0; distance < 2; ++distance) bits.put(reversedBits(1, 4), 4);
}

// By value, so that the state stays in registers: a store of bytes could alias anything else.
DeflateBits writeCodes(DeflateBits bits, std::span<const std::uint8_t> bytes, const SymbolCounts& codes,
                       const CodeLengths& lengths) {
  parseRuns(
      bytes,
      [&](const Run& run) {
        bits.add(codes[run.symbol], lengths[run.symbol]);
        bits.put(run.extra, run.rawBits());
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

HuffmanBlock::HuffmanBlock(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
  std::size_t rawBits = 0;
  const SymbolCounts counts = countSymbols(bytes, rawBits);
  auto leastCount = static_cast<std::uint32_t>(bytes.size() >> kLongestCode);
  do {
    lengths_ = huffmanLengths(counts, leastCount);
    leastCount = 2 * leastCount + 1;
  } while (std::ranges::max(lengths_) > kLongestCode);
  codedBytes_ = bytesFor(counts, lengths_, rawBits);
}

std::size_t HuffmanBlock::codedBytes(std::span<const std::uint8_t> part) const {
  std::size_t rawBits = 0;
  const SymbolCounts counts = countSymbols(part, rawBits);
  return bytesFor(counts, lengths_, rawBits);
}

std::uint8_t* HuffmanBlock::write(std::uint8_t* out, bool isLast) const {
  DeflateBits bits = {out};
  writeCodeLengths(bits, lengths_);
  bits = writeCodes(bits, bytes_, canonicalCodes(lengths_), lengths_);
  // An empty stored block, whose length starts at a whole byte.
  bits.put(isLast ? 1 : 0, 3);
  bits.put(0, (8 - bits.count) % 8);
  bits.put(0xFFFF0000, 32);
  return bits.out;
}

}  // namespace tpczip::detail
