#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/workspace.hpp"

// An excerpt is the part of a frame's bytes in the encoding `ans` that a selection of sectors and times needs.
namespace tpczip::detail {

struct Excerpt;

/// The bytes of a frame, wherever they are stored.
struct StoredBytes {
  std::uint64_t size = 0;
  std::function<void(std::uint64_t offset, std::span<std::uint8_t> target)> read;
};

/// The last word of the bytes, or 0.
std::uint64_t ansChecksumOf(const StoredBytes& stored);

/// Reads into `coded` the blocks that `filters` need, and throws if the checksum of one differs. It launches no kernel.
/// Null if they need all, or `reach` or the bytes are unfit: then decode the whole frame, which names any fault.
std::shared_ptr<const Excerpt> readExcerpt(const ExecSpace& exec, const FrameHeader& header,
                                           std::span<const std::uint32_t> reach, const Filters& filters,
                                           const StoredBytes& stored, Bytes<MirrorSpace>& coded);

/// Gives what `decodeAns` and `decompress` would make of the whole frame, with the filters that the excerpt was read
/// for. It checks the tracks against the index, since the digest needs all clusters. `columns` are used on the way, and
/// `tracks` is as for `applyFilters`.
void decompressExcerpt(const ExecSpace& exec, const Excerpt& excerpt, const DeviceView<const std::uint8_t>& coded,
                       const DecompressionSettings& settings, Workspace& workspace, DeviceCompressedFrame& columns,
                       DeviceFrame& frame, std::vector<std::uint32_t>& tracks);

}  // namespace tpczip::detail
