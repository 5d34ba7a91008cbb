#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "chunks/deflate_stream.hpp"
#include "chunks/huffman_block.hpp"
#include "chunks/match_blocks.hpp"
#include "chunks/repeats.hpp"

struct libdeflate_compressor;
struct libdeflate_decompressor;

// HDF5's stock filters, to the byte, without HDF5, so that they can run on any thread.

namespace tpczip::detail {

/// Spreads `count` entries over one plane for each byte, and fills each plane up to `planeSize`
/// with zeros.
void shuffle(const void* entries, std::size_t count, std::size_t entrySize, std::uint8_t* planes,
             std::size_t planeSize);

/// Gathers the first `count` entries, of 1, 2, 4 or 8 bytes, from their planes.
void unshuffle(const std::uint8_t* planes, std::size_t planeSize, void* entries, std::size_t count,
               std::size_t entrySize);

std::uint32_t fletcher32(std::span<const std::uint8_t> bytes);

inline constexpr std::uint64_t kLargestDeflateRatio = 1032;

class Deflater {
 public:
  explicit Deflater(int level);

  /// The room that `deflate` needs for `size` bytes.
  static std::size_t bound(std::size_t size);

  /// Writes one zlib stream of all planes, and gives its size. Level 1 chooses a method for each plane.
  std::size_t deflate(std::span<const std::uint8_t> planes, std::size_t planeSize, std::uint8_t* stream);

 private:
  /// Judged by a sample of what the repeats leave. Gives that sample's slope if they do.
  std::optional<Slope> matchesPay(std::span<const std::uint8_t> plane, std::span<const Repeat> repeats,
                                  const HuffmanBlock& block);
  /// False, with nothing written, if the plane needs a general search for matches.
  bool writePlane(std::span<const std::uint8_t> plane, DeflateBits& bits);

  int level_;
  RepeatFinder repeats_;
  std::unique_ptr<MatchCoder> matches_;
  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor_;
};

class Inflater {
 public:
  Inflater();

  /// False unless `stream` is a zlib stream with the right checksum that fills `bytes` exactly.
  [[nodiscard]] bool inflate(std::span<const std::uint8_t> stream, std::span<std::uint8_t> bytes);

 private:
  std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor_;
};

}  // namespace tpczip::detail
