#include "ctf/root_compression.hpp"

#include <lz4.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <new>
#include <string>
#include <string_view>

#include "chunks/filters.hpp"
#include "ctf/cursor.hpp"
#include "tpczip/internal/hash.hpp"

namespace tpczip::detail::ctf {
namespace {

// Each is false unless `stream` is sound and fills `plain` exactly.

bool unpackZlib(std::span<const std::uint8_t> stream, std::span<std::uint8_t> plain) {
  return Inflater().inflate(stream, plain);
}

bool unpackZstd(std::span<const std::uint8_t> stream, std::span<std::uint8_t> plain) {
  return ZSTD_decompress(plain.data(), plain.size(), stream.data(), stream.size()) == plain.size();
}

/// ROOT puts a hash before LZ4's block, which has no checksum of its own.
bool unpackLz4(std::span<const std::uint8_t> stream, std::span<std::uint8_t> plain) {
  Cursor cursor(stream);
  const auto hash = cursor.number<std::uint64_t>();
  const auto block = cursor.rest();
  const auto plainBytes = static_cast<int>(plain.size());
  return xxh64(block.data(), block.size()) == hash &&
         LZ4_decompress_safe(reinterpret_cast<const char*>(block.data()), reinterpret_cast<char*>(plain.data()),
                             static_cast<int>(block.size()), plainBytes) == plainBytes;
}

bool unpackXz(std::span<const std::uint8_t> stream, std::span<std::uint8_t> plain) {
  std::uint64_t mostMemory = std::uint64_t{128} << 20;  // The highest level needs 65 MiB.
  std::size_t taken = 0;
  std::size_t given = 0;
  const lzma_ret result = lzma_stream_buffer_decode(&mostMemory, 0, nullptr, stream.data(), &taken, stream.size(),
                                                    plain.data(), &given, plain.size());
  if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
  return result == LZMA_OK && given == plain.size();
}

struct ChunkMethod {
  std::string_view letters;
  std::string_view name;
  bool (*unpack)(std::span<const std::uint8_t>, std::span<std::uint8_t>);
};

constexpr std::array kChunkMethods{ChunkMethod{"ZL", "zlib", unpackZlib}, ChunkMethod{"ZS", "zstd", unpackZstd},
                                   ChunkMethod{"L4", "LZ4", unpackLz4}, ChunkMethod{"XZ", "xz", unpackXz}};

const ChunkMethod& readChunkMethod(Cursor& cursor) {
  const auto bytes = cursor.take(2);
  const std::string letters(bytes.begin(), bytes.end());
  cursor.take(1);  // The method's version.
  for (const ChunkMethod& method : kChunkMethods) {
    if (method.letters == letters) return method;
  }
  failFile(letters == "CS" ? "has ROOT's obsolete compression CS; this release reads zlib, zstd, LZ4 and xz"
                           : "has an unknown compression, or is damaged");
}

/// Unlike ROOT's other numbers, it is little-endian.
std::size_t readChunkSize(Cursor& cursor) {
  const auto bytes = cursor.take(3);
  return static_cast<std::size_t>(bytes[0] | bytes[1] << 8 | bytes[2] << 16);
}

}  // namespace

std::vector<std::uint8_t> unpackRecord(std::span<const std::uint8_t> stored, std::uint32_t contentBytes,
                                       const std::function<void(const RecordChunk&)>& visit) {
  // It grows by a chunk of under 16 MiB at a time, so that a size which is only claimed takes no memory.
  std::vector<std::uint8_t> content;
  for (Cursor cursor(stored); cursor.left() != 0 && content.size() < contentBytes;) {
    const ChunkMethod& method = readChunkMethod(cursor);
    const std::size_t streamBytes = readChunkSize(cursor);
    const std::size_t plainBytes = readChunkSize(cursor);
    const auto stream = cursor.take(streamBytes);
    if (plainBytes == 0 || plainBytes > contentBytes - content.size())
      failFile("is damaged: the size of a compressed chunk does not fit its record");
    content.resize(content.size() + plainBytes);
    if (!method.unpack(stream, std::span(content).last(plainBytes)))
      failFile("is damaged: its " + std::string(method.name) + " stream does not unpack");
    if (!visit) continue;
    visit({method.unpack == unpackZlib, stream, stored.size() - cursor.left() - streamBytes,
           std::span(content).last(plainBytes), static_cast<std::uint32_t>(content.size() - plainBytes)});
  }
  if (content.size() != contentBytes)
    failFile("is damaged: it unpacks to " + std::to_string(content.size()) + " bytes, expected " +
             std::to_string(contentBytes));
  return content;
}

std::vector<std::uint8_t> packRecord(std::span<const std::uint8_t> content, Deflater& deflater) {
  constexpr std::size_t kLongestChunk = std::size_t{8} << 20;
  std::vector<std::uint8_t> stored;
  for (std::size_t done = 0; done < content.size(); done += kLongestChunk) {
    const auto plain = content.subspan(done, std::min(kLongestChunk, content.size() - done));
    std::vector<std::uint8_t> stream(Deflater::bound(plain.size()));
    stream.resize(deflater.deflate(plain, plain.size(), stream.data()));
    stored.insert(stored.end(), {'Z', 'L', 8});
    for (const std::size_t size : {stream.size(), plain.size()}) {
      for (const int shift : {0, 8, 16}) stored.push_back(static_cast<std::uint8_t>(size >> shift));
    }
    stored.insert(stored.end(), stream.begin(), stream.end());
  }
  return stored.size() < content.size() ? stored : std::vector(content.begin(), content.end());
}

}  // namespace tpczip::detail::ctf
