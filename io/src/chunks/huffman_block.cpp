#include "chunks/huffman_block.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <optional>

namespace tpczip::detail {
namespace {

constexpr std::size_t kSamplePiece = 1 + 2 * kLongestMatch;
constexpr std::size_t kSamplePieces = 32;
constexpr std::size_t kFewestSampledSymbols = 2048;
constexpr std::size_t kLeastSavedPart = 40;  // Codes must save one byte in so many.

/// Calls onMatch(length, distance), onEight(bytes) and onOne(byte) in order, but gives up when onEight gives false. A
/// run of one byte is a match if it fills a word, which one comparison finds.
template <class OnMatch, class OnEight, class OnOne>
[[gnu::always_inline]] inline void parse(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats,
                                         const OnMatch& onMatch, const OnEight& onEight, const OnOne& onOne) {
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
        onMatch(MatchField::ofLength(length), MatchField{});
        at += length;
      } else {
        if (!onEight(at)) return;
        at += 8;
      }
    }
    while (at != end) onOne(*at++);
    if (repeat == repeats.end()) return;
    const MatchField distance = MatchField::ofDistance(repeat->distance);
    for (unsigned left = repeat->length; left >= kShortestMatch;) {
      const unsigned length = std::min(left, kLongestMatch);
      onMatch(MatchField::ofLength(length), distance);
      at += length;
      left -= length;
    }
  }
}

class SymbolCounter {
 public:
  SymbolCounter& add(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats = {}) {
    parse(
        bytes, repeats,
        [&](const MatchField& length, const MatchField& distance) {
          ++matches_.symbols[length.symbol];
          ++matches_.distances[distance.symbol];
          matches_.extraBits += length.extraBits + distance.extraBits;
        },
        [&](const std::uint8_t* eight) {
          for (std::size_t index = 0; index < 8; ++index) ++lanes_[index % lanes_.size()][eight[index]];
          return true;
        },
        [&](std::uint8_t byte) { ++lanes_[0][byte]; });
    return *this;
  }

  [[nodiscard]] SymbolTally tally() const {
    SymbolTally sum = matches_;
    for (const SymbolCounts& lane : lanes_) {
      for (unsigned byte = 0; byte < kEndOfBlock; ++byte) sum.symbols[byte] += lane[byte];
    }
    return sum;
  }

 private:
  SymbolTally matches_;
  std::array<SymbolCounts, 4> lanes_ = {};  // Equal neighbours would wait for one counter.
};

/// What pieces of the bytes say of them all. Nothing if they say too little.
std::optional<SymbolTally> sampledTally(std::span<const std::uint8_t> bytes) {
  const std::size_t stride = bytes.size() / kSamplePieces;
  if (stride < 2 * kSamplePiece) return std::nullopt;
  SymbolCounter counter;
  for (std::size_t piece = 0; piece < kSamplePieces; ++piece) {
    const std::size_t scatter = piece * piece * 0x9E3779B9 % (stride - kSamplePiece);  // The bytes may have a period.
    counter.add(bytes.subspan(piece * stride + scatter, kSamplePiece));
  }
  SymbolTally tally = counter.tally();
  if (std::reduce(tally.symbols.begin(), tally.symbols.end()) < kFewestSampledSymbols) return std::nullopt;
  const auto scaled = [&](std::size_t count) { return count * stride / kSamplePiece; };
  std::uint8_t usedBits = 0;
  for (const std::uint8_t byte : bytes) usedBits |= byte;
  for (unsigned symbol = 0; symbol < kAllSymbols; ++symbol) {
    const bool mayOccur = symbol >= kEndOfBlock || (symbol | usedBits) == usedBits;
    tally.symbols[symbol] = std::max<std::size_t>(scaled(tally.symbols[symbol]), mayOccur ? 1 : 0);
  }
  tally.distances[0] = scaled(tally.distances[0]);
  tally.extraBits = scaled(tally.extraBits);
  return tally;
}

// By value, so that the state stays in registers: a store of bytes could alias anything else.
/// Gives up soon after it has passed `limit`.
DeflateBits writeCodes(DeflateBits bits, const std::uint8_t* limit, std::span<const std::uint8_t> bytes,
                       std::span<const Repeat> repeats, const BlockCode& code) {
  const CodeLengths lengths = code.lengths;
  const SymbolCounts codes = canonicalCodes(lengths);
  const SymbolCounts distanceCodes = canonicalCodes(code.distanceLengths);
  const auto putFour = [&](const std::uint8_t* four) {
    std::uint64_t joined = 0;
    unsigned length = 0;
    for (std::size_t back = 4; back-- != 0;) {
      joined = joined << lengths[four[back]] | codes[four[back]];
      length += lengths[four[back]];
    }
    bits.put(joined, length);
  };
  parse(
      bytes, repeats,
      [&](const MatchField& length, const MatchField& distance) {
        if (bits.out > limit) return;
        bits.add(codes[length.symbol], lengths[length.symbol]);
        bits.add(length.extra, length.extraBits);
        bits.add(distanceCodes[distance.symbol], code.distanceLengths[distance.symbol]);
        bits.put(distance.extra, distance.extraBits);
      },
      [&](const std::uint8_t* eight) {
        putFour(eight);
        putFour(eight + 4);
        return bits.out <= limit;
      },
      [&](std::uint8_t byte) {
        if (bits.out <= limit) bits.put(codes[byte], lengths[byte]);
      });
  bits.put(codes[kEndOfBlock], lengths[kEndOfBlock]);
  return bits;
}

}  // namespace

HuffmanBlock::HuffmanBlock(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats)
    : HuffmanBlock(bytes, repeats, censusOf(bytes, repeats)) {}

HuffmanBlock::HuffmanBlock(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats, const Census& census)
    : bytes_(bytes),
      repeats_(repeats),
      code_(census.tally),
      codedBytes_(code_.bytesFor(census.tally)),
      isSampled_(census.isSampled) {}

HuffmanBlock::Census HuffmanBlock::censusOf(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats) {
  if (repeats.empty()) {
    if (const std::optional<SymbolTally> tally = sampledTally(bytes)) return {*tally, true};
  }
  return {SymbolCounter().add(bytes, repeats).tally(), false};
}

std::size_t HuffmanBlock::codedBytes(std::span<const std::uint8_t> part) const {
  return code_.bytesFor(SymbolCounter().add(part).tally());
}

void HuffmanBlock::write(DeflateBits& bits) const {
  if (codedBytes_ + bytes_.size() / kLeastSavedPart >= bytes_.size()) return bits.putStored(bytes_);
  DeflateBits coded = bits;
  code_.writeHeader(coded);
  const std::uint8_t* const limit = coded.out + std::min(codedBytes_ + codedBytes_ / 16 + 8, bytes_.size());
  coded = writeCodes(coded, limit, bytes_, repeats_, code_);
  if (isSampled_ && coded.out > limit) {
    // The samples have missed something.
    return HuffmanBlock(bytes_, repeats_, {SymbolCounter().add(bytes_).tally(), false}).write(bits);
  }
  bits = coded;
}

}  // namespace tpczip::detail
