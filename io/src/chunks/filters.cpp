#include "chunks/filters.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <stdexcept>

namespace tpczip::detail {
namespace {

constexpr std::array<std::uint8_t, 2> kZlibHeader = {0x78, 0x01};
constexpr std::size_t kDeflateSample = 4096;

// With the width fixed and no aliasing, the compiler turns these loops into vector packs and unpacks.
template <class Word>
void shuffleWords(const Word* __restrict words, std::size_t count, std::uint8_t* __restrict planes,
                  std::size_t planeSize) {
  for (std::size_t byte = 0; byte < sizeof(Word); ++byte, planes += planeSize) {
    for (std::size_t index = 0; index < count; ++index) {
      planes[index] = static_cast<std::uint8_t>(words[index] >> (8 * byte));
    }
    std::memset(planes + count, 0, planeSize - count);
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
  if (entrySize == 1) return shuffleWords(bytes, count, planes, planeSize);
  if (entrySize == 2) return shuffleWords(static_cast<const std::uint16_t*>(entries), count, planes, planeSize);
  if (entrySize == 4) return shuffleWords(static_cast<const std::uint32_t*>(entries), count, planes, planeSize);
  for (std::size_t byte = 0; byte < entrySize; ++byte, planes += planeSize) {
    for (std::size_t index = 0; index < count; ++index) planes[index] = bytes[index * entrySize + byte];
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
    : level_(level), compressor_(libdeflate_alloc_compressor(level), libdeflate_free_compressor) {
  if (!compressor_) throw std::bad_alloc();
}

std::size_t Deflater::bound(std::size_t size) { return size + size / 8 + 2048; }

bool Deflater::matchesPay(std::span<const std::uint8_t> plane, const HuffmanBlock& block) {
  if (block.codedBytes() > plane.size() + plane.size() / 64) return true;
  const auto sample = plane.subspan((plane.size() - kDeflateSample) / 2, kDeflateSample);
  const std::size_t without = block.codedBytes(sample);
  // The sample's size leaves out the long repeats. Where they save most of a plane, no search is needed.
  if (3 * block.codedBytes() * kDeflateSample < without * plane.size()) return false;
  std::array<std::uint8_t, 2 * kDeflateSample> trial;
  const std::size_t withMatches =
      libdeflate_deflate_compress(compressor_.get(), sample.data(), sample.size(), trial.data(), trial.size());
  // The search is slow, so it must save half a bit a byte, or a part of a plane that is cheap anyway.
  return withMatches + std::min(kDeflateSample / 16, without / 8) < without;
}

std::size_t Deflater::deflate(std::span<const std::uint8_t> planes, std::size_t planeSize, std::uint8_t* stream) {
  const std::uint32_t checksum = libdeflate_adler32(1, planes.data(), planes.size());
  const std::uint8_t* const checksumAtMost = stream + bound(planes.size()) - sizeof checksum;
  std::uint8_t* out = std::ranges::copy(kZlibHeader, stream).out;
  // The noise is in the low bytes, whose planes come first. Nothing can follow libdeflate's part, which ends the
  // stream.
  while (level_ == 1 && planeSize >= 4 * kDeflateSample && !planes.empty()) {
    const HuffmanBlock block(planes.first(planeSize), repeats_.find(planes.first(planeSize)));
    if (matchesPay(planes.first(planeSize), block)) break;
    planes = planes.subspan(planeSize);
    out = block.write(out, planes.empty());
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
