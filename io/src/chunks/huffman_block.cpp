#include "chunks/huffman_block.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tpczip::detail {
namespace {

constexpr std::size_t kEndOfBlock = 256;
constexpr unsigned kLongestCode = 14;  // Four of them and the seven bits left over fit in one word.

using SymbolCounts = std::array<std::uint32_t, kEndOfBlock + 1>;
using CodeLengths = std::array<std::uint8_t, kEndOfBlock + 1>;

SymbolCounts countSymbols(std::span<const std::uint8_t> bytes) {
  std::array<SymbolCounts, 4> lanes = {};  // Equal neighbours would wait for one counter.
  std::size_t at = 0;
  for (; at + lanes.size() <= bytes.size(); at += lanes.size()) {
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) ++lanes[lane][bytes[at + lane]];
  }
  for (; at < bytes.size(); ++at) ++lanes[0][bytes[at]];
  for (std::size_t symbol = 0; symbol < kEndOfBlock; ++symbol) {
    lanes[0][symbol] += lanes[1][symbol] + lanes[2][symbol] + lanes[3][symbol];
  }
  lanes[0][kEndOfBlock] = 1;
  return lanes[0];
}

/// Huffman's code lengths, with each symbol that occurs taken to do so at least `leastCount` times.
CodeLengths huffmanLengths(const SymbolCounts& counts, std::uint32_t leastCount) {
  struct Node {
    std::uint32_t weight;
    std::uint16_t symbol;
    std::uint16_t parent;
    std::uint8_t depth;
  };
  std::array<Node, 2 * (kEndOfBlock + 1)> nodes = {};
  std::uint16_t leaves = 0;
  for (std::uint16_t symbol = 0; symbol <= kEndOfBlock; ++symbol) {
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
  bits.put(0, 5);      // 257 symbols,
  bits.put(1, 5);      // 2 distances, which go unused,
  bits.put(15, 4);     // and 19 codes for lengths: none for the three kinds of run, and 4 bits for each of 0 to 15.
  for (int index = 0; index < 19; ++index) bits.put(index < 3 ? 0 : 4, 3);
  for (const std::uint8_t length : lengths) bits.put(reversedBits(length, 4), 4);
  for (int distance = 0; distance < 2; ++distance) bits.put(reversedBits(1, 4), 4);
}

// By value, so that the state stays in registers: a store of bytes could alias anything else.
DeflateBits writeCodes(DeflateBits bits, std::span<const std::uint8_t> bytes, const SymbolCounts& codes,
                       const CodeLengths& lengths) {
  std::size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    std::uint64_t four = 0;
    unsigned length = 0;
    for (std::size_t back = 4; back-- != 0;) {
      const std::uint8_t byte = bytes[at + back];
      four = four << lengths[byte] | codes[byte];
      length += lengths[byte];
    }
    bits.put(four, length);
  }
  for (; at < bytes.size(); ++at) bits.put(codes[bytes[at]], lengths[bytes[at]]);
  bits.put(codes[kEndOfBlock], lengths[kEndOfBlock]);
  return bits;
}

}  // namespace

HuffmanBlock::HuffmanBlock(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
  const SymbolCounts counts = countSymbols(bytes);
  auto leastCount = static_cast<std::uint32_t>(bytes.size() >> kLongestCode);
  do {
    lengths_ = huffmanLengths(counts, leastCount);
    leastCount = 2 * leastCount + 1;
  } while (std::ranges::max(lengths_) > kLongestCode);
  std::size_t bits = 0;
  for (std::size_t symbol = 0; symbol < kSymbols; ++symbol) bits += std::size_t{counts[symbol]} * lengths_[symbol];
  codedBytes_ = (bits + 7) / 8;
}

std::size_t HuffmanBlock::codedBytes(std::span<const std::uint8_t> part) const {
  std::size_t bits = 0;
  for (const std::uint8_t byte : part) bits += lengths_[byte];
  return (bits + 7) / 8;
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
