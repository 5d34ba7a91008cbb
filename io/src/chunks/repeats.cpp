#include "chunks/repeats.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "chunks/deflate_stream.hpp"

namespace tpczip::detail {
namespace {

constexpr std::size_t kWindow = 16;
constexpr std::size_t kShortest = 256;
constexpr std::size_t kLooksAtEachStride = 8;
constexpr std::size_t kLongestStride = 128;

/// In whole words.
std::size_t equalAfter(const std::uint8_t* at, std::size_t distance, std::size_t most) {
  std::size_t length = 0;
  while (length + kShortest <= most && std::memcmp(at + length, at + length - distance, kShortest) == 0)
    length += kShortest;
  while (length + 8 <= most && wordAt(at + length) == wordAt(at + length - distance)) length += 8;
  return length;
}

std::size_t equalBefore(const std::uint8_t* at, std::size_t distance, std::size_t most) {
  std::size_t length = 0;
  while (length + 8 <= most && wordAt(at - length - 8) == wordAt(at - length - 8 - distance)) length += 8;
  return length;
}

}  // namespace

std::span<const Repeat> RepeatFinder::find(std::span<const std::uint8_t> bytes) {
  if (bytes.size() > kShortest && std::memcmp(bytes.data(), &bytes[1], bytes.size() - 1) == 0) {
    found_[0] = {1, static_cast<std::uint32_t>(bytes.size() - 1), 1};
    return {found_.data(), 1};
  }
  lastSeen_.fill(0);
  std::size_t count = 0;
  std::size_t taken = 0;
  std::size_t misses = 0;
  for (std::size_t at = 1; at + kWindow <= bytes.size() && count < found_.size();) {
    const std::uint64_t first = wordAt(&bytes[at]);
    const std::uint64_t second = wordAt(&bytes[at + 8]);
    const std::uint64_t hash = (first * 0x9E3779B97F4A7C15 + std::rotl(second, 29)) * 0xC2B2AE3D27D4EB4F;
    const std::size_t earlier = std::exchange(lastSeen_[hash >> (64 - kHashBits)], static_cast<std::uint32_t>(at));
    const std::size_t distance = at - earlier;
    const bool isRun = first == second && first == std::rotl(first, 8);
    if (wordAt(&bytes[earlier]) == first && !isRun && distance <= kFarthestMatch) {
      const std::size_t start = at - equalBefore(&bytes[at], distance, std::min(at - taken, earlier));
      const std::size_t end = at + equalAfter(&bytes[at], distance, bytes.size() - at);
      if (end - start >= kShortest) {
        found_[count++] = {static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end - start),
                           static_cast<std::uint32_t>(distance)};
        at = taken = end;
        // Nearly constant bytes have short repeats by chance, which are no reason to look closer.
        misses -= std::min(misses, (end - start) / 16);
        continue;
      }
    }
    at += 1 + misses++ / kLooksAtEachStride % kLongestStride;
  }
  return {found_.data(), count};
}

std::size_t sampleBetween(std::span<const std::uint8_t> bytes, std::span<const Repeat> repeats,
                          std::span<std::uint8_t> sample) {
  std::size_t unrepeated = bytes.size();
  for (const Repeat& repeat : repeats) unrepeated -= repeat.length;
  if (unrepeated < sample.size()) return unrepeated;
  std::size_t at = (unrepeated - sample.size()) / 2;
  for (auto repeat = repeats.begin(); !sample.empty();) {
    const std::size_t end = repeat == repeats.end() ? bytes.size() : repeat->start;
    if (at < end) {
      const std::size_t taken = std::min(end - at, sample.size());
      std::memcpy(sample.data(), &bytes[at], taken);
      sample = sample.subspan(taken);
      at += taken;
    } else {
      at += repeat++->length;
    }
  }
  return unrepeated;
}

}  // namespace tpczip::detail
