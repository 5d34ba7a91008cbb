#include <algorithm>
#include <cstring>
#include <optional>

#include "coders/method2/decode.hpp"
#include "recoding/layout.hpp"
#include "selection/checksums.hpp"
#include "selection/excerpt.hpp"
#include "tpczip/internal/filters.hpp"

namespace tpczip::detail {
namespace ans::method2 {
namespace {

template <class T>
T readValue(const StoredBytes& stored, U64 offset) {
  T value{};
  stored.read(offset, {reinterpret_cast<U8*>(&value), sizeof(value)});
  return value;
}

/// All that precedes a frame's first block.
struct Head {
  Prologue prologue;
  std::vector<U8> bytes;
  std::vector<IndexEntry> index;

  /// In units of 8 bytes.
  [[nodiscard]] U64 startOf(U32 block) const { return block == 0 ? bytes.size() / sizeof(U64) : index[block - 1].end; }
};

/// Nothing unless it is intact, and its blocks' checksums add up to that of the frame.
std::optional<Head> readHead(const FrameHeader& header, const BlockCounts& counts, const StoredBytes& stored) {
  if (stored.size < sizeof(Prologue) || stored.size % sizeof(U64) != 0 || stored.size > rawSize(header)) return {};
  const auto prologue = readValue<Prologue>(stored, 0);
  if (prologue.method != Method::interleaved || prologue.tracks != header.nTracks ||
      prologue.attached != header.nAttachedClusters || prologue.unattached != header.nUnattachedClusters ||
      !hasValidParameters(prologue) || !hasRoom(prologue, counts, stored.size))
    return {};
  const Sections sections(prologue.tableBytes, counts);
  Head head{prologue, std::vector<U8>(sections.blocks), std::vector<IndexEntry>(counts.total())};
  std::memcpy(head.bytes.data(), &prologue, sizeof(prologue));
  stored.read(sizeof(prologue), std::span(head.bytes).subspan(sizeof(prologue)));
  std::memcpy(head.index.data(), &head.bytes[sections.index], sections.headChecksum - sections.index);

  const U64 tail = (stored.size - kChecksumBytes - kTailBytes) / sizeof(U64);
  U64 sum = shareOfChecksum(head.bytes, 0) + shareOfChecksum(std::array<U8, kTailBytes>{}, tail);
  for (U32 block = 0; block < counts.total(); ++block) {
    if (!fitsFrom(head.startOf(block), head.index[block])) return {};
    sum += head.index[block].checksum;
  }
  if (head.index.back().end != tail || sum != ansChecksumOf(stored)) return {};
  return head;
}

/// Makes the excerpt one of a recoded frame's stored columns, and `own` their bytes. False unless the wrapping is
/// intact.
bool unwrapExcerpt(const StoredBytes& stored, Excerpt& excerpt, StoredBytes& own) {
  const FrameHeader header = excerpt.header;
  if (stored.size < recoding::kWrappingBytes + sizeof(Prologue) || stored.size % sizeof(U64) != 0) return false;
  const auto [outer, inner] = readValue<std::array<Prologue, 2>>(stored, 0);
  if (outer.method != Method::recoded || outer.tableBytes > stored.size - recoding::kWrappingBytes - sizeof(Prologue) ||
      inner.tracks < header.nTracks || inner.attached < header.nAttachedClusters ||
      inner.attached > header.nStoredClusters())
    return false;
  const WrappingEnd end(outer, stored.size);
  std::vector<U8> bytes(end.size);
  stored.read(end.offset, bytes);
  const std::size_t entries = excerpt.reach.size() - kReachSealWords;
  if (end.checksumWith(outer, bytes) != joinedWords(excerpt.reach[entries], excerpt.reach[entries + 1])) return false;

  excerpt.reach.resize(entries);
  excerpt.header = recoding::ownHeaderOf(header, inner.tracks, inner.attached);
  excerpt.ofO2 = header;
  excerpt.directions.assign(bytes.begin() + kChecksumBytes, bytes.end() - kChecksumBytes);
  own = {stored.size - recoding::kWrappingBytes - outer.tableBytes,
         [&stored](U64 offset, std::span<U8> target) { stored.read(sizeof(Prologue) + offset, target); }};
  return true;
}

void chooseBlocks(const std::vector<IndexEntry>& index, const BlockCounts& counts, Excerpt& excerpt) {
  const U32 firstAttached = counts.starts[2];
  const U32 firstUnattached = counts.starts[3];
  for (U32 block = 0; block < firstAttached; ++block) excerpt.numbers.push_back(block);
  std::optional<U32> lastWantedTrack;
  for (U32 block = firstAttached; block < firstUnattached; ++block) {
    if (excerpt.reaches(block - firstAttached, excerpt.selection)) {
      excerpt.wanted.push_back(block - firstAttached);
      lastWantedTrack = index[block].last;
    }
    if (lastWantedTrack && index[block].first <= *lastWantedTrack) excerpt.numbers.push_back(block);
  }
  for (U32 block = firstUnattached; block < counts.total(); ++block) {
    const auto upTo = [](U32 sector) { return (U64{1} << lesser(sector, kSectors)) - 1; };
    const U64 sectors = upTo(index[block].last / kRows + 1) & ~upTo(index[block].first / kRows);
    if ((sectors & excerpt.selection.sectors) != 0) excerpt.numbers.push_back(block);
  }
}

/// Blocks that follow each other are read at once.
void readBlocks(const ExecSpace& exec, const Head& head, const StoredBytes& stored, Excerpt& excerpt,
                Bytes<MirrorSpace>& coded) {
  const std::vector<U32>& numbers = excerpt.numbers;
  const auto bytesOfBlock = [&](U32 block) { return sizeof(U64) * (head.index[block].end - head.startOf(block)); };
  U64 size = head.bytes.size() + kTailBytes;
  for (const U32 block : numbers) size += bytesOfBlock(block);
  coded.allocate(exec, size);
  const std::span<U8> bytes(coded.view.data(), size);
  std::ranges::copy(head.bytes, bytes.begin());
  std::ranges::fill(bytes.last(kTailBytes), U8{0});

  U64 at = head.bytes.size();
  for (std::size_t first = 0, end = 1; first < numbers.size(); first = end++) {
    while (end < numbers.size() && numbers[end] == numbers[end - 1] + 1) ++end;
    const U64 start = head.startOf(numbers[first]);
    stored.read(sizeof(U64) * start, bytes.subspan(at, sizeof(U64) * (head.index[numbers[end - 1]].end - start)));
    for (const U32 block : std::span(numbers).subspan(first, end - first)) {
      IndexEntry entry = head.index[block];
      requireIntact(shareOfChecksum(bytes.subspan(at, bytesOfBlock(block)), head.startOf(block)) == entry.checksum,
                    "the checksum of block " + std::to_string(block) + " differs: it is damaged");
      at += bytesOfBlock(block);
      entry.end = static_cast<U32>(at / sizeof(U64));
      excerpt.index.push_back(entry);
    }
  }
}

}  // namespace
}  // namespace ans::method2

U64 ansChecksumOf(const StoredBytes& stored) {
  return stored.size < sizeof(U64) ? 0 : ans::method2::readValue<U64>(stored, stored.size - sizeof(U64));
}

std::shared_ptr<const Excerpt> readExcerpt(const ExecSpace& exec, const FrameHeader& header, std::span<const U32> reach,
                                           const Filters& filters, const StoredBytes& stored,
                                           Bytes<MirrorSpace>& coded) {
  checkHeader(header);
  checkSettings({false, filters});
  if (!filters.selects() || !isReachOf(header, ansChecksumOf(stored), reach)) return nullptr;
  Excerpt excerpt{header, Selection::of(filters), {reach.begin(), reach.end() - kReachSealWords}};
  StoredBytes blocks = stored;
  // Only a recoded frame has a word of 64 bits between its entries and the seal.
  if (excerpt.reach.size() % kReachWords != 0 && !ans::method2::unwrapExcerpt(stored, excerpt, blocks)) return nullptr;
  if (excerpt.reach.size() != reachWordsOf(excerpt.header)) return nullptr;
  const ans::method2::BlockCounts counts(excerpt.header);
  const auto head = ans::method2::readHead(excerpt.header, counts, blocks);
  if (!head) return nullptr;
  checkHeader(excerpt.header);
  excerpt.prologue = head->prologue;
  ans::method2::chooseBlocks(head->index, counts, excerpt);
  if (excerpt.numbers.size() == counts.total()) return nullptr;
  ans::method2::readBlocks(exec, *head, blocks, excerpt, coded);
  return std::make_shared<const Excerpt>(std::move(excerpt));
}

}  // namespace tpczip::detail
