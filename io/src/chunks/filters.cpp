#include "chunks/filters.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <new>
#include <stdexcept>

namespace tpczip::detail {
namespace {

constexpr std::array<std::uint8_t, 2> kZlibHeader = {0x78, 0x01};
constexpr std::size_t kDeflateSample = 4096;
constexpr std::size_t kShuffledAtOnce = 64;

// With the width fixed and no aliasing, the compiler turns these loops into vector packs and unpacks.
template <std::size_t Width>
void shuffleWords(const std::uint8_t* __restrict entries, std::size_t count, std::uint8_t* __restrict planes,
                  std::size_t planeSize) {
  for (std::size_t first = 0; first + kShuffledAtOnce <= count; first += kShuffledAtOnce) {
    std::array<std::array<std::uint8_t, kShuffledAtOnce>, Width> tile;
    for (std::size_t index = 0; index < kShuffledAtOnce; ++index) {
      for (std::size_t byte = 0; byte < Width; ++byte) tile[byte][index] = entries[(first + index) * Width + byte];
    }
    for (std::size_t byte = 0; byte < Width; ++byte)
      std::memcpy(planes + byte * planeSize + first, &tile[byte], kShuffledAtOnce);
  }
}

template <std::size_t Width>
void unshuffleWords(const std::uint8_t* __restrict planes, std::size_t planeSize, std::uint8_t* __restrict entries,
                    std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t byte = 0; byte < Width; ++byte) entries[index * Width + byte] = planes[byte * planeSize + index];
  }
}

/// Modulo 65535, but as in ones' complement: only 0 gives 0.
std::uint64_t foldSum(std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 65535 + 1; }

}  // namespace

void shuffle(const void* entries, std::size_t count, std::size_t entrySize, std::uint8_t* planes,
             std::size_t planeSize) {
  const auto* bytes = static_cast<const std::uint8_t*>(entries);
  if (entrySize == 1) shuffleWords<1>(bytes, count, planes, planeSize);
  if (entrySize == 2) shuffleWords<2>(bytes, count, planes, planeSize);
  if (entrySize == 4) shuffleWords<4>(bytes, count, planes, planeSize);
  if (entrySize == 8) shuffleWords<8>(bytes, count, planes, planeSize);
  const std::size_t done = entrySize <= 8 && std::has_single_bit(entrySize) ? count - count % kShuffledAtOnce : 0;
  for (std::size_t byte = 0; byte < entrySize; ++byte, planes += planeSize) {
    for (std::size_t index = done; index < count; ++index) planes[index] = bytes[index * entrySize + byte];
    std::memset(planes + count, 0, planeSize - count);
  }
}

void unshuffle(const std::uint8_t* planes, std::size_t planeSize, void* entries, std::size_t count,
               std::size_t entrySize) {
  auto* bytes = static_cast<std::uint8_t*>(entries);
  if (entrySize == 1) std::memcpy(bytes, planes, count);
  if (entrySize == 2) unshuffleWords<2>(planes, planeSize, bytes, count);
  if (entrySize == 4) unshuffleWords<4>(planes, planeSize, bytes, count);
  if (entrySize == 8) unshuffleWords<8>(planes, planeSize, bytes, count);
}

std::uint32_t fletcher32(std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kBlockWords = 256;  // The weighted sum of so many fits in 32 bits.
  std::uint64_t sum = 0;
  std::uint64_t sumOfSums = 0;
  while (bytes.size() >= 2) {
    const auto words = static_cast<std::uint32_t>(std::min(bytes.size() / 2, kBlockWords));
    std::uint32_t plain = 0;
    std::uint32_t weighted = 0;
    for (std::size_t index = 0; index < words; ++index) {
      const auto word = static_cast<std::uint16_t>(bytes[2 * index] << 8 | bytes[2 * index + 1]);
      plain += word;
      weighted += std::uint32_t{word} * static_cast<std::uint16_t>(words - index);
    }
    sumOfSums = foldSum(sumOfSums + words * sum + weighted);
    sum = foldSum(sum + plain);
    bytes = bytes.subspan(std::size_t{2} * words);
  }
  if (!bytes.empty()) {
    sum = foldSum(sum + (std::uint64_t{bytes[0]} << 8));
    sumOfSums = foldSum(sumOfSums + sum);
  }
  return static_cast<std::uint32_t>(sumOfSums << 16 | sum);
}

Deflater::Deflater(int level)
    : level_(level),
      matches_(level == 1 ? std::make_unique_for_overwrite<MatchCoder>() : nullptr),
      compressor_(libdeflate_alloc_compressor(level), libdeflate_free_compressor) {
  if (!compressor_) throw std::bad_alloc();
}

std::size_t Deflater::bound(std::size_t size) { return size + size / 8 + 2048; }

std::optional<Slope> Deflater::matchesPay(std::span<const std::uint8_t> plane, std::span<const Repeat> repeats,
                                          const HuffmanBlock& block) {
  // The search is slow, so it must save half a bit a byte, or a part of a plane that is cheap anyway.
  const std::size_t leastSaved = std::min(plane.size() / 16, block.codedBytes() / 8) + plane.size() / 256;
  if (leastSaved >= block.codedBytes()) return std::nullopt;
  std::array<std::uint8_t, kDeflateSample> sample;
  const std::size_t unrepeated = sampleBetween(plane, repeats, sample);
  if (unrepeated < sample.size()) return std::nullopt;
  const std::size_t without = block.codedBytes(sample);
  const std::size_t savedInSample = leastSaved * sample.size() / unrepeated;
  if (savedInSample >= without || !matches_->beats(sample, without - savedInSample)) return std::nullopt;
  return Slope(sample);
}

bool Deflater::writePlane(std::span<const std::uint8_t> plane, DeflateBits& bits) {
  const std::span<const Repeat> repeats = repeats_.find(plane);
  const HuffmanBlock block(plane, repeats);
  if (const std::optional<Slope> slope = matchesPay(plane, repeats, block)) {
    // On other planes libdeflate is nearly as fast, and saves some percent more. That matters unless they are cheap.
    if (!slope->climbs && block.codedBytes() > plane.size() / 16) return false;
    DeflateBits searched = bits;
    matches_->write(plane, *slope, searched);
    if (searched.out <= bits.out + block.codedBytes()) {
      bits = searched;
      return true;
    }
  }
  block.write(bits);
  return true;
}

std::size_t Deflater::deflate(std::span<const std::uint8_t> planes, std::size_t planeSize, std::uint8_t* stream) {
  const std::uint32_t checksum = libdeflate_adler32(1, planes.data(), planes.size());
  const std::uint8_t* const checksumAtMost = stream + bound(planes.size()) - sizeof checksum;
  std::uint8_t* out = std::ranges::copy(kZlibHeader, stream).out;
  // The noise is in the low bytes, whose planes come first. Nothing can follow libdeflate's part, which ends the
  // stream.
  if (level_ == 1 && planeSize >= 4 * kDeflateSample) {
    DeflateBits bits = {out};
    while (!planes.empty() && writePlane(planes.first(planeSize), bits)) planes = planes.subspan(planeSize);
    bits.putStored({}, planes.empty());
    out = bits.out;
  }
  if (!planes.empty()) {
    const std::size_t size =
        libdeflate_deflate_compress(compressor_.get(), planes.data(), planes.size(), out, checksumAtMost - out);
    if (size == 0) throw std::logic_error("a deflated chunk outgrew its bound");
    out += size;
  }
  for (const int shift : {24, 16, 8, 0}) *out++ = static_cast<std::uint8_t>(checksum >> shift);
  return out - stream;
}

Inflater::Inflater() : decompressor_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {
  if (!decompressor_) throw std::bad_alloc();
}

bool Inflater::inflate(std::span<const std::uint8_t> stream, std::span<std::uint8_t> bytes) {
  return libdeflate_zlib_decompress(decompressor_.get(), stream.data(), stream.size(), bytes.data(), bytes.size(),
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace tpczip::detail
