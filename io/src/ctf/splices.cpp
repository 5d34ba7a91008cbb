#include "ctf/splices.hpp"

#include <algorithm>
#include <numeric>

#include "ctf/word_list.hpp"

namespace tpczip::detail::ctf {
namespace {

[[noreturn]] void failSplice() { failFile("is damaged: a splice does not fit its payload"); }

/// Makes the bytes of splices. Those with one code follow each other, so it keeps the last code's words.
class SpliceMaker {
 public:
  explicit SpliceMaker(const std::vector<CodeLengths>& codes) : codes_(codes) {}

  [[nodiscard]] std::uint64_t bitsOf(std::uint32_t code, std::span<const std::uint8_t> literals) const {
    if (code == 0) return 8 * literals.size();
    return std::accumulate(literals.begin(), literals.end(), std::uint64_t{0},
                           [&](std::uint64_t sum, std::uint8_t literal) { return sum + codes_[code - 1][literal]; });
  }

  std::vector<std::uint8_t> bytesOf(const Splice& splice, std::span<const std::uint8_t> literals) {
    if (splice.code > codes_.size() || splice.skippedBits >= 8) failSplice();
    std::vector<std::uint8_t> bytes =
        splice.code == 0 ? std::vector(literals.begin(), literals.end()) : coded(splice, literals);
    if (bytes.size() != splice.bytes) failSplice();
    return bytes;
  }

 private:
  std::vector<std::uint8_t> coded(const Splice& splice, std::span<const std::uint8_t> literals) {
    const CodeLengths& lengths = codes_[splice.code - 1];
    if (std::exchange(code_, splice.code) != splice.code) words_ = codeWordsOf(lengths);
    // It starts with the last bits of a byte that is not its own, and drops that byte at the end.
    std::vector<std::uint8_t> bytes;
    bytes.reserve(2 * literals.size() + 1);
    std::uint32_t pending = 0;
    std::uint32_t pendingBits = 8 - splice.skippedBits;
    for (const std::uint8_t literal : literals) {
      pending |= words_[literal] << pendingBits;
      for (pendingBits += lengths[literal]; pendingBits >= 8; pendingBits -= 8, pending >>= 8)
        bytes.push_back(static_cast<std::uint8_t>(pending));
    }
    if (bytes.empty()) failSplice();
    return {bytes.begin() + 1, bytes.end()};
  }

  const std::vector<CodeLengths>& codes_;
  std::uint32_t code_ = 0;
  std::vector<std::uint32_t> words_;
};

}  // namespace

void Splices::add(const Splices& more) {
  for (Splice splice : more.list) {
    if (splice.code != 0) splice.code += static_cast<std::uint32_t>(codes.size());
    list.push_back(splice);
  }
  codes.insert(codes.end(), more.codes.begin(), more.codes.end());
}

std::uint64_t Splices::bytes() const {
  return std::accumulate(list.begin(), list.end(), std::uint64_t{0},
                         [](std::uint64_t sum, const Splice& splice) { return sum + splice.bytes; });
}

Words Splices::words() const {
  Words words{static_cast<std::uint32_t>(codes.size())};
  for (const CodeLengths& code : codes) append(words, code);
  for (const Splice& splice : list) append(words, splice);
  return words;
}

SplicedRecord::SplicedRecord(const RootFile& file, std::uint64_t offset) {
  const Key key = file.keyAt(offset);
  storedAt_ = offset + key.keyBytes;
  stored_ = file.bytesAt(storedAt_, key.recordBytes - key.keyBytes);
  unpacked_ = findLiteralRuns(stored_, key.contentBytes);
  std::ranges::stable_sort(unpacked_.runs, {}, &LiteralRun::start);
  for (const LiteralRun& run : unpacked_.runs) longestRun_ = std::max(longestRun_, run.count);
}

Splices SplicedRecord::splicesOf(std::uint32_t block, std::uint64_t start, std::uint64_t bytes) const {
  const std::span<const std::uint8_t> content = unpacked_.content;
  const std::vector<LiteralRun>& runs = unpacked_.runs;
  SpliceMaker maker(unpacked_.codes);
  Splices splices;
  std::uint32_t lastCode = 0;
  std::uint64_t done = start;
  auto run =
      std::ranges::lower_bound(runs, start - std::min<std::uint64_t>(start, longestRun_), {}, &LiteralRun::start);
  for (; run != runs.end() && run->start < start + bytes; ++run) {
    const std::uint64_t from = std::max<std::uint64_t>(done, run->start);
    const std::uint64_t to = std::min(start + bytes, std::uint64_t{run->start} + run->count);
    if (from + kShortestRun > to) continue;
    const auto literals = content.subspan(from, to - from);
    const std::uint64_t firstBit =
        run->firstBit + maker.bitsOf(run->code, content.subspan(run->start, from - run->start));
    const std::uint64_t firstByte = (firstBit + 7) / 8;
    const std::uint64_t endByte = (firstBit + maker.bitsOf(run->code, literals)) / 8;
    if (firstByte + kShortestRun / 2 > endByte || endByte > stored_.size()) continue;
    Splice splice{.offset = storedAt_ + firstByte,
                  .bytes = static_cast<std::uint32_t>(endByte - firstByte),
                  .block = block,
                  .start = static_cast<std::uint32_t>(from - start),
                  .count = static_cast<std::uint32_t>(literals.size()),
                  .code = run->code,
                  .skippedBits = static_cast<std::uint32_t>(8 * firstByte - firstBit)};
    if (!std::ranges::equal(maker.bytesOf(splice, literals), std::span(stored_).subspan(firstByte, splice.bytes)))
      continue;
    if (run->code != 0) {
      if (std::exchange(lastCode, run->code) != run->code) splices.codes.push_back(unpacked_.codes[run->code - 1]);
      splice.code = static_cast<std::uint32_t>(splices.codes.size());
    }
    splices.list.push_back(splice);
    done = to;
  }
  return splices;
}

std::vector<SplicedBytes> remakeSplices(const Words& splices, const std::vector<Payload>& payloads) {
  constexpr std::uint32_t kWordBytes = sizeof(std::uint32_t);
  if (splices.empty()) return {};
  WordReader reader(splices);
  std::vector<CodeLengths> codes;
  for (auto count = reader.next<std::uint32_t>(); count != 0; --count) codes.push_back(reader.next<CodeLengths>());
  // Sound splices code no byte twice. Without this bound, damaged ones could claim any memory.
  std::uint64_t literalsLeft = 0;
  for (const Payload& payload : payloads) literalsLeft += kWordBytes * payload.words.size();
  SpliceMaker maker(codes);
  std::vector<SplicedBytes> remade;
  while (!reader.isOver()) {
    const auto splice = reader.next<Splice>();
    if (splice.block >= payloads.size() || splice.count > literalsLeft) failSplice();
    literalsLeft -= splice.count;
    const Words& payload = payloads[splice.block].words;
    const std::uint64_t endWord = (std::uint64_t{splice.start} + splice.count + kWordBytes - 1) / kWordBytes;
    if (splice.count == 0 || endWord > payload.size()) failSplice();
    Words words(payload.begin() + splice.start / kWordBytes, payload.begin() + endWord);
    swapBytes(words);
    const std::span literals(reinterpret_cast<const std::uint8_t*>(words.data()) + splice.start % kWordBytes,
                             splice.count);
    remade.push_back({splice.offset, maker.bytesOf(splice, literals)});
  }
  return remade;
}

}  // namespace tpczip::detail::ctf
