#pragma once

#include "coders/container.hpp"
#include "recoding/directions.hpp"

// The bytes of method 3, as docs/specs/recoding.md defines them: a whole frame of method 2 with tpczip's own columns,
// the directions, and a checksum of O2's columns.

namespace tpczip::detail::recoding {

/// What method 3 adds, beside the directions.
inline constexpr std::size_t kWrappingBytes = sizeof(ans::Prologue) + 2 * ans::kChecksumBytes;

/// The header of the stored columns, whose first tracks are those of O2's `header`.
FrameHeader ownHeaderOf(const FrameHeader& header, U64 tracks, U64 attached);

/// It depends on every value and on its place.
U64 checksumOfColumns(const Context& context, const DeviceCompressedFrame& compressed);

/// `ownBytes` are of method 2.
void wrap(const Context& context, const DeviceCompressedFrame& ofO2, UnmanagedView<const U8> ownBytes,
          std::span<const U8> directions, Bytes<DeviceSpace>& coded);

struct Unwrapped {
  FrameHeader ownHeader;
  ans::Prologue ownPrologue;
  UnmanagedView<const U8> ownBytes;
  UnmanagedView<const U8> directions;
  UnmanagedView<const U8> checksum;
};

/// `prologue` is the checked one of `bytes`.
Unwrapped unwrap(const Context& context, const FrameHeader& header, const ans::Prologue& prologue,
                 UnmanagedView<const U8> bytes);

}  // namespace tpczip::detail::recoding
