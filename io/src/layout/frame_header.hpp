#pragma once

#include "hdf5/attributes.hpp"
#include "tpczip/file_writer.hpp"

// A frame's header as attributes.

namespace tpczip::detail {

/// Reads and checks all but the checksum, and leaves the sizes in bytes at 0.
CompressedFrameInfo readHeader(Attributes& attributes);

/// Throws if the frame has a checksum and `info` does not match it.
void checkHeaderChecksum(Attributes& attributes, const CompressedFrameInfo& info);

void writeHeader(hid_t frame, const FrameHeader& header, Encoding encoding, bool verified,
                 const std::optional<Witnesses>& witnesses);

/// Records on a decompressed frame with `clusters` clusters what was rejected, truncated and filtered.
void writeLosses(hid_t frame, const DecodedFrom& from, std::uint64_t clusters);
/// Whether an attribute is one of those, of this round or an earlier one.
bool isRecordOfLoss(std::string_view name);
/// Copies what `writeLosses` wrote, in its order.
void copyLosses(hid_t from, hid_t to);

}  // namespace tpczip::detail
