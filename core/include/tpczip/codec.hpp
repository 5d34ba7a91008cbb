#pragma once

#include <cstdint>
#include <vector>

#include "tpczip/columns.hpp"
#include "tpczip/error.hpp"
#include "tpczip/frame.hpp"
#include "tpczip/settings.hpp"
#include "tpczip/workspace.hpp"

namespace tpczip {

// Each function runs on `exec` and waits for it. It writes to the storage of its last argument, which is reused if it
// is large enough, and throws Error for bad input; that argument's values are then unspecified.

/// Checks `frame`, rejects and truncates its clusters, and stores the rest as columns.
void compress(const ExecSpace& exec, const DeviceFrame& frame, const CompressionSettings& settings,
              Workspace& workspace, DeviceCompressedFrame& compressed);

/// Gives the stored clusters, each row in canonical order. Checks the digest, and then applies the filters.
void decompress(const ExecSpace& exec, const DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                Workspace& workspace, DeviceFrame& frame);

/// Decompresses columns that come from O2, and so have no digest to check. Puts the digest and the counts of lost and
/// clamped clusters into their header.
void adoptColumns(const ExecSpace& exec, DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                  Workspace& workspace, DeviceFrame& frame);

/// Does what `decompress` does, and leaves the index for selections in the columns.
void decompressAndIndex(const ExecSpace& exec, DeviceCompressedFrame& compressed, const DecompressionSettings& settings,
                        Workspace& workspace, DeviceFrame& frame);

/// Entropy-codes the columns, whatever their values. The header is not part of the bytes.
void encodeAns(const ExecSpace& exec, const DeviceCompressedFrame& compressed, Workspace& workspace,
               Bytes<DeviceSpace>& coded);

/// Gives back exactly the columns that `encodeAns` took.
void decodeAns(const ExecSpace& exec, const FrameHeader& header, const DeviceView<const std::uint8_t>& coded,
               Workspace& workspace, DeviceCompressedFrame& compressed);

/// The index that `compress`, `adoptColumns` or `decompressAndIndex` has left in the columns, or nothing. A FileWriter
/// stores it beside `coded`, their bytes from `encodeAns`, so that a reader can decode only what a selection needs.
std::vector<std::uint32_t> reachOf(const ExecSpace& exec, const DeviceCompressedFrame& compressed,
                                   const DeviceView<const std::uint8_t>& coded);

}  // namespace tpczip
