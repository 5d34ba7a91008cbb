#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tpczip::detail::ctf {

/// The content of a compressed record, which is a series of chunks in zlib, zstd, LZ4 or xz. Throws unless they are
/// sound, and give `contentBytes` in all.
std::vector<std::uint8_t> unpackRecord(std::span<const std::uint8_t> stored, std::uint32_t contentBytes);

}  // namespace tpczip::detail::ctf
