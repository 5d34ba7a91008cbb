#include "chunks/deflate_stream.hpp"

#include <algorithm>
#include <numeric>

namespace tpczip::detail {
namespace {

constexpr unsigned kLongestCode = 14;  // Four of them and the seven bits left over fit in one word.
constexpr std::size_t kLargestStoredBlock = 0xFFFF;

// A block's header lists the lengths of its codes, in a code of their own.
constexpr unsigned kLongestHeaderCode = 7;
constexpr unsigned kZerosSymbol = 18;
constexpr unsigned kFewestZeros = 11;
constexpr unsigned kMostZeros = 138;
constexpr std::array<std::uint8_t, 19> kHeaderOrder = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                       11, 4,  12, 3, 13, 2, 14, 1, 15};

/// Huffman's code lengths, with each symbol that occurs taken to do so at least `leastCount` times.
CodeLengths huffmanLengths(const SymbolCounts& counts, std::uint32_t leastCount) {
  struct Node {
    std::uint32_t weight;
    std::uint16_t parent;
    std::uint8_t depth;
  };
  std::array<std::uint64_t, kAllSymbols> ranked = {};  // A weight, and its symbol in the low half.
  std::uint16_t leaves = 0;
  for (unsigned symbol = 0; symbol < kAllSymbols; ++symbol) {
    if (counts[symbol] != 0) ranked[leaves++] = std::uint64_t{std::max(counts[symbol], leastCount)} << 32 | symbol;
  }
  std::sort(ranked.begin(), ranked.begin() + leaves);
  std::array<Node, 2 * kAllSymbols> nodes = {};
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) nodes[leaf].weight = ranked[leaf] >> 32;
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
    if (node < leaves) lengths[static_cast<std::uint32_t>(ranked[node])] = nodes[node].depth;
  }
  return lengths;
}

/// Gives codes to the symbols that occur, and to `one` and `other`, since a code needs two.
CodeLengths limitedLengths(SymbolCounts counts, unsigned longest, unsigned one, unsigned other) {
  for (const unsigned symbol : {one, other}) counts[symbol] = std::max(counts[symbol], 1U);
  for (std::uint32_t leastCount = std::reduce(counts.begin(), counts.end()) >> longest;;
       leastCount = 2 * leastCount + 1) {
    const CodeLengths lengths = huffmanLengths(counts, leastCount);
    if (std::ranges::max(lengths) <= longest) return lengths;
  }
}

/// Deflate packs bits from the lowest on, but codes from their highest.
std::uint32_t reversedBits(std::uint32_t code, unsigned length) {
  code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
  code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
  code = (code & 0x0F0F) << 4 | (code >> 4 & 0x0F0F);
  return ((code & 0xFF) << 8 | code >> 8) >> (16 - length);
}

/// Calls onSymbol(symbol, extra, extraBits) for each entry of a header's list.
template <class OnSymbol>
void listLengths(const BlockCode& code, const OnSymbol& onSymbol) {
  for (std::span<const std::uint8_t> rest :
       {std::span(code.lengths).first(kAllSymbols), std::span(code.distanceLengths).first(kDistanceSymbols)}) {
    while (!rest.empty()) {
      unsigned zeros = 0;
      while (zeros < rest.size() && zeros < kMostZeros && rest[zeros] == 0) ++zeros;
      if (zeros >= kFewestZeros) {
        onSymbol(kZerosSymbol, zeros - kFewestZeros, 7);
      } else {
        onSymbol(rest[0], 0, 0);
      }
      rest = rest.subspan(zeros >= kFewestZeros ? zeros : 1);
    }
  }
}

}  // namespace

void DeflateBits::putStored(std::span<const std::uint8_t> bytes, bool endsStream) {
  do {
    const auto block = bytes.first(std::min(bytes.size(), kLargestStoredBlock));
    bytes = bytes.subspan(block.size());
    put(endsStream && bytes.empty() ? 1 : 0, 3);
    put(0, (8 - count) % 8);
    put((block.size() ^ kLargestStoredBlock) << 16 | block.size(), 32);
    out = std::copy(block.begin(), block.end(), out);
  } while (!bytes.empty());
}

BlockCode::BlockCode(const SymbolTally& tally)
    : lengths(limitedLengths(tally.symbols, kLongestCode, kEndOfBlock, kEndOfBlock)),
      distanceLengths(limitedLengths(tally.distances, kLongestCode, 0, 1)) {}

std::size_t BlockCode::bytesFor(const SymbolTally& tally) const {
  std::size_t bits = tally.extraBits;
  for (unsigned symbol = 0; symbol < kAllSymbols; ++symbol) {
    bits += std::size_t{tally.symbols[symbol]} * lengths[symbol] +
            std::size_t{tally.distances[symbol]} * distanceLengths[symbol];
  }
  return (bits + 7) / 8;
}

void BlockCode::writeHeader(DeflateBits& bits) const {
  SymbolCounts counts = {};
  listLengths(*this, [&](unsigned symbol, unsigned, unsigned) { ++counts[symbol]; });
  const CodeLengths headerLengths = limitedLengths(counts, kLongestHeaderCode, 0, kZerosSymbol);
  const SymbolCounts codes = canonicalCodes(headerLengths);
  bits.put(0b100, 3);  // Not the last block; it has its own codes.
  bits.put(kAllSymbols - 257, 5);
  bits.put(kDistanceSymbols - 1, 5);
  bits.put(kHeaderOrder.size() - 4, 4);
  for (const std::uint8_t symbol : kHeaderOrder) bits.put(headerLengths[symbol], 3);
  listLengths(*this, [&](unsigned symbol, unsigned extra, unsigned extraBits) {
    bits.add(codes[symbol], headerLengths[symbol]);
    bits.put(extra, extraBits);
  });
}

SymbolCounts canonicalCodes(const CodeLengths& lengths) {
  std::array<std::uint32_t, kLongestCode + 1> ofLength = {};
  for (const std::uint8_t length : lengths) {
    if (length != 0) ++ofLength[length];
  }
  std::array<std::uint32_t, kLongestCode + 1> next = {};
  for (unsigned length = 1; length <= kLongestCode; ++length)
    next[length] = (next[length - 1] + ofLength[length - 1]) << 1;
  SymbolCounts codes = {};
  for (unsigned symbol = 0; symbol < kAllSymbols; ++symbol) {
    if (lengths[symbol] != 0) codes[symbol] = reversedBits(next[lengths[symbol]]++, lengths[symbol]);
  }
  return codes;
}

}  // namespace tpczip::detail
