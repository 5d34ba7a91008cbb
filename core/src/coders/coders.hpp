#pragma once

#include <functional>

#include "coders/container.hpp"

// The methods of the encoding `ans`. Each has a folder here and an entry in the list in coders.cpp: raw/ is method 0,
// method1/ a plain decoder with a thread to a lane, and method2/ what is written. Method 3, in ../recoding/, wraps
// that.
namespace tpczip::detail::ans {

/// Enough for most frames, which take 4 to 5 bytes a cluster.
inline U64 usualCodedBytes(const FrameHeader& header) { return 6 * header.nStoredClusters() + (64 << 10); }

using AddShare = std::function<void(std::string_view column, U64 bytes)>;

struct Coder {
  Method method;
  /// Writes a prologue and all that follows, up to and with the checksum. False leaves the frame to the next coder.
  /// It is null for a method that `encodeAns` does not write.
  bool (*encode)(const Context&, const DeviceCompressedFrame&, Bytes<DeviceSpace>&);
  /// Allocates the columns, but only once the bytes can hold what the header claims.
  void (*decode)(const Context&, const FrameHeader&, const Prologue&, UnmanagedView<const U8>, DeviceCompressedFrame&);
  void (*addShares)(const FrameHeader&, const Prologue&, const AddShare&);
  void (*includeScratch)(PoolSizes&, const FrameHeader&, bool encodes);
};

/// Throws for a method that this release does not know.
const Coder& coderFor(Method method);

void includeScratchOfCoders(PoolSizes& pools, const FrameHeader& header, bool encodes);

}  // namespace tpczip::detail::ans
