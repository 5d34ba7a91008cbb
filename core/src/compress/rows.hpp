#pragma once

#include "compress/input.hpp"

namespace tpczip::detail {

/// Reads each cluster once, and truncates it. Attached ones go to their slots in `attached`, tagged with their place;
/// unattached ones are sorted and go to their columns. Returns the digest of both.
U64 encodeRows(const Launcher& launcher, const Input& input, const U32* fates, const CompressionSettings& settings,
               const Segments& unattachedRows, Record* attached, const DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail
