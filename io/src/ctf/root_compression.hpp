#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace tpczip::detail {
class Deflater;
}

namespace tpczip::detail::ctf {

/// A chunk that has been unpacked, and where it lies within the compressed record and within its content.
struct RecordChunk {
  bool isZlib;
  std::span<const std::uint8_t> stream;
  std::uint64_t streamAt;
  std::span<const std::uint8_t> plain;
  std::uint32_t plainAt;
};

/// The content of a compressed record, which is a series of chunks in zlib, zstd, LZ4 or xz. Throws unless they are
/// sound, and give `contentBytes` in all.
std::vector<std::uint8_t> unpackRecord(std::span<const std::uint8_t> stored, std::uint32_t contentBytes,
                                       const std::function<void(const RecordChunk&)>& visit = {});

/// The other way, with zlib. It gives the content itself unless that makes it shorter.
std::vector<std::uint8_t> packRecord(std::span<const std::uint8_t> content, Deflater& deflater);

}  // namespace tpczip::detail::ctf
