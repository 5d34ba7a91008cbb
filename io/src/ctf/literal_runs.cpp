#include "ctf/literal_runs.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ctf/root_compression.hpp"
#include "tpczip/internal/io_context.hpp"

namespace tpczip::detail::ctf {
namespace {

[[noreturn]] void failDeflateStream() { failFile("is damaged: its zlib stream breaks the format's rules"); }

/// Reads a stream from each byte's lowest bit up.
class DeflateBits {
 public:
  explicit DeflateBits(std::span<const std::uint8_t> stream) : stream_(stream) {}

  [[nodiscard]] std::uint64_t position() const { return position_; }

  [[nodiscard]] std::uint32_t peek(std::uint32_t bits) const {
    const auto left = stream_.subspan(position_ / 8);
    std::uint32_t word = 0;
    std::memcpy(&word, left.data(), std::min(left.size(), sizeof word));
    return word >> position_ % 8 & ((1U << bits) - 1);
  }

  void skip(std::uint64_t bits) {
    if (bits > 8 * stream_.size() - position_) failDeflateStream();
    position_ += bits;
  }

  std::uint32_t take(std::uint32_t bits) {
    const std::uint32_t value = peek(bits);
    skip(bits);
    return value;
  }

 private:
  std::span<const std::uint8_t> stream_;
  std::uint64_t position_ = 0;
};

class PrefixDecoder {
 public:
  explicit PrefixDecoder(std::span<const std::uint8_t> lengths)
      : bits_(std::ranges::max(lengths)), words_(std::size_t{1} << bits_) {
    const std::vector<std::uint32_t> code = codeWordsOf(lengths);
    for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
      if (lengths[symbol] == 0) continue;
      for (std::size_t at = code[symbol]; at < words_.size(); at += std::size_t{1} << lengths[symbol])
        words_[at] = {static_cast<std::uint16_t>(symbol), lengths[symbol]};
    }
  }

  std::uint32_t next(DeflateBits& stream) const {
    const Word word = words_[stream.peek(bits_)];
    if (word.bits == 0) failDeflateStream();
    stream.skip(word.bits);
    return word.symbol;
  }

 private:
  struct Word {
    std::uint16_t symbol;
    std::uint16_t bits;
  };

  std::uint32_t bits_;
  std::vector<Word> words_;  ///< By the next `bits_` bits of the stream.
};

/// The two codes of a deflate block. The numbers in here are those of RFC 1951, sections 3.2.6 and 3.2.7.
struct DeflateCodes {
  CodeLengths literals{};
  std::array<std::uint8_t, 32> distances{};

  static DeflateCodes fixed() {
    DeflateCodes codes;
    codes.literals.fill(8);
    std::fill(&codes.literals[144], &codes.literals[256], 9);
    std::fill(&codes.literals[256], &codes.literals[280], 7);
    codes.distances.fill(5);
    return codes;
  }

  static DeflateCodes readFrom(DeflateBits& stream) {
    constexpr std::array<std::uint8_t, 19> kOrder{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    constexpr std::uint32_t kRepeatLast = 16;
    constexpr std::uint32_t kFewZeros = 17;
    const std::uint32_t literals = stream.take(5) + 257;
    const std::uint32_t distances = stream.take(5) + 1;
    std::array<std::uint8_t, kOrder.size()> codeOfLengths{};
    for (const std::uint8_t symbol : std::span(kOrder).first(stream.take(4) + 4))
      codeOfLengths[symbol] = stream.take(3);
    const PrefixDecoder decoder(codeOfLengths);
    std::vector<std::uint8_t> lengths;
    while (lengths.size() < literals + distances) {
      const std::uint32_t symbol = decoder.next(stream);
      if (symbol < kRepeatLast) {
        lengths.push_back(symbol);
      } else if (symbol == kRepeatLast) {
        if (lengths.empty()) failDeflateStream();
        lengths.insert(lengths.end(), stream.take(2) + 3, std::uint8_t{lengths.back()});
      } else {
        lengths.resize(lengths.size() + (symbol == kFewZeros ? stream.take(3) + 3 : stream.take(7) + 11));
      }
    }
    DeflateCodes codes;
    std::copy_n(lengths.begin(), literals, codes.literals.begin());
    std::copy_n(lengths.begin() + literals, distances, codes.distances.begin());
    return codes;
  }
};

/// Walks through the blocks of a zlib stream.
class DeflateWalk {
 public:
  DeflateWalk(const RecordChunk& chunk, UnpackedRecord& record)
      : chunk_(chunk), stream_(chunk.stream), record_(record) {}

  void addRuns() {
    constexpr std::uint32_t kZlibHeaderBits = 16;
    constexpr std::uint32_t kStored = 0;
    constexpr std::uint32_t kFixedCodes = 1;
    stream_.skip(kZlibHeaderBits);
    for (bool isLast = false; !isLast;) {
      isLast = stream_.take(1) != 0;
      const std::uint32_t kind = stream_.take(2);
      if (kind == kStored) {
        passStoredBlock();
      } else {
        passCodedBlock(kind == kFixedCodes ? DeflateCodes::fixed() : DeflateCodes::readFrom(stream_));
      }
    }
  }

 private:
  [[nodiscard]] LiteralRun runFromHere(std::uint32_t code) const {
    return {8 * chunk_.streamAt + stream_.position(), chunk_.plainAt + done_, 0, code};
  }

  void advance(std::uint32_t bytes) {
    if (bytes > chunk_.plain.size() - done_) failDeflateStream();
    done_ += bytes;
  }

  void end(const LiteralRun& run) {
    advance(run.count);
    if (run.count >= kShortestRun) record_.runs.push_back(run);
  }

  void passStoredBlock() {
    stream_.skip((8 - stream_.position() % 8) % 8);
    const std::uint32_t count = stream_.take(16);
    stream_.skip(16);  // The count's complement.
    LiteralRun run = runFromHere(0);
    run.count = count;
    stream_.skip(8 * count);
    end(run);
  }

  /// The lengths and extra bits of RFC 1951, section 3.2.5.
  void passRepeat(std::uint32_t lengthCode, const PrefixDecoder& distances) {
    constexpr std::uint32_t kCodeOfLongest = 28;
    if (lengthCode >= kCodeOfLongest) {
      advance(258);
    } else if (lengthCode < 8) {
      advance(3 + lengthCode);
    } else {
      const std::uint32_t extraBits = lengthCode / 4 - 1;
      advance(3 + ((4 + lengthCode % 4) << extraBits) + stream_.take(extraBits));
    }
    stream_.skip(std::max(distances.next(stream_) / 2, 1U) - 1);
  }

  void passCodedBlock(const DeflateCodes& codes) {
    constexpr std::uint32_t kEndOfBlock = 256;
    const PrefixDecoder literals(codes.literals);
    const PrefixDecoder distances(codes.distances);
    const std::size_t runsBefore = record_.runs.size();
    while (true) {
      LiteralRun run = runFromHere(static_cast<std::uint32_t>(record_.codes.size() + 1));
      std::uint32_t symbol = literals.next(stream_);
      for (; symbol < kEndOfBlock; symbol = literals.next(stream_)) ++run.count;
      end(run);
      if (symbol == kEndOfBlock) break;
      passRepeat(symbol - kEndOfBlock - 1, distances);
    }
    if (record_.runs.size() != runsBefore) record_.codes.push_back(codes.literals);
  }

  RecordChunk chunk_;
  DeflateBits stream_;
  UnpackedRecord& record_;
  std::uint32_t done_ = 0;  ///< Of the chunk's plain bytes.
};

/// For any method: seeks the stretches that the stream shares with the plain bytes, by samples of the latter.
void addVerbatimRuns(const RecordChunk& chunk, std::vector<LiteralRun>& runs) {
  constexpr std::size_t kSampleBytes = sizeof(std::uint64_t);
  constexpr std::size_t kSampleStep = kShortestRun / 4;
  constexpr std::uint64_t kScrambler = 0x9E3779B97F4A7C15;
  const std::span<const std::uint8_t> stream = chunk.stream;
  const std::span<const std::uint8_t> plain = chunk.plain;
  if (plain.size() < kShortestRun) return;
  std::vector<std::uint32_t> samples(std::bit_ceil(2 * plain.size() / kSampleStep));
  const auto sampleLike = [&, shift = 64 - std::countr_zero(samples.size())](const std::uint8_t* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return &samples[word * kScrambler >> shift];
  };
  for (std::uint32_t at = 0; at + kSampleBytes <= plain.size(); at += kSampleStep) *sampleLike(&plain[at]) = at;
  for (std::size_t at = 0, taken = 0; at + kSampleBytes <= stream.size(); at = std::max(at + 1, taken)) {
    const std::size_t twin = *sampleLike(&stream[at]);
    const std::size_t ahead = std::ranges::mismatch(stream.subspan(at), plain.subspan(twin)).in2 - plain.begin() - twin;
    if (ahead < kSampleBytes) continue;
    std::size_t back = 0;
    while (back < std::min(at - taken, twin) && stream[at - back - 1] == plain[twin - back - 1]) ++back;
    if (back + ahead < kShortestRun) continue;
    runs.push_back({8 * (chunk.streamAt + at - back), static_cast<std::uint32_t>(chunk.plainAt + twin - back),
                    static_cast<std::uint32_t>(back + ahead), 0});
    taken = at + ahead;
  }
}

}  // namespace

std::vector<std::uint32_t> codeWordsOf(std::span<const std::uint8_t> lengths) {
  if (std::ranges::max(lengths) > kLongestCodeWord) failFile("is damaged: a word of its code is too long");
  std::array<std::uint32_t, kLongestCodeWord + 1> counts{};
  for (const std::uint8_t length : lengths) counts[length] += length != 0 ? 1 : 0;
  std::array<std::uint32_t, kLongestCodeWord + 1> next{};
  for (std::size_t length = 1; length < next.size(); ++length)
    next[length] = 2 * (next[length - 1] + counts[length - 1]);
  std::vector<std::uint32_t> words(lengths.size());
  for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
    const std::uint32_t word = next[lengths[symbol]]++;
    for (std::uint32_t bit = 0; bit < lengths[symbol]; ++bit) words[symbol] = words[symbol] << 1 | (word >> bit & 1);
  }
  return words;
}

UnpackedRecord findLiteralRuns(std::span<const std::uint8_t> stored, std::uint32_t contentBytes) {
  UnpackedRecord record;
  record.content = unpackRecord(stored, contentBytes, [&](const RecordChunk& chunk) {
    if (chunk.isZlib) {
      DeflateWalk(chunk, record).addRuns();
    } else {
      addVerbatimRuns(chunk, record.runs);
    }
  });
  return record;
}

}  // namespace tpczip::detail::ctf
