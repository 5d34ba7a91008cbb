#pragma once

#include <cstdint>

#include "tpczip/frame.hpp"
#include "tpczip/header.hpp"

namespace tpczip::detail {

// Bytes that a frame needs, known before anything is allocated.

std::uint64_t frameBytes(const FrameShape& shape);
std::uint64_t columnBytes(const FrameHeader& header);

/// The frame, the workspace, the columns and their entropy-coded form, if no cluster is rejected.
std::uint64_t compressionBytes(const FrameShape& shape, Kernels kernels = Kernels::automatic);

/// The entropy-coded form, the columns, the workspace and the decoded frame.
std::uint64_t decompressionBytes(const FrameHeader& header, bool withTracks, Kernels kernels = Kernels::automatic);

}  // namespace tpczip::detail
