#pragma once

#include <cstdint>

#include "tpczip/header.hpp"

namespace tpczip::detail {

// Bytes that a frame needs, known before anything is allocated.

std::uint64_t frameBytes(const FrameShape& shape);
std::uint64_t columnBytes(const FrameHeader& header);

/// What is done with a frame, beside compressing or decompressing it.
struct Usage {
  Kernels kernels = Kernels::automatic;
  bool encodesAns = false;
  std::uint64_t ansBytes = 0;  ///< If the columns are decoded from so many.
  bool withTracks = false;
  bool filters = false;
  std::uint32_t longestRow = 0;  ///< 0 takes a usual frame's.
  bool findsTracks = false;
};

// The frame, its columns, their entropy-coded form and the workspace, by the declarations of the scratch memory.

/// If no cluster is rejected.
std::uint64_t compressionBytes(const FrameShape& shape, const Usage& usage);
std::uint64_t decompressionBytes(const FrameHeader& header, const Usage& usage);

/// Of a Recoding, which `decompressionBytes` leaves out.
std::uint64_t recodingBytes(const FrameHeader& header);
/// What a skim adds to `decompressionBytes` at most: its scratch, and the surveyed clusters and the columns that stay.
std::uint64_t skimmingBytes(const FrameHeader& header, Kernels kernels);
/// Of the workspace, to get O2's columns from a recoded frame.
std::uint64_t restoringBytes(const FrameHeader& header, Kernels kernels);

}  // namespace tpczip::detail
