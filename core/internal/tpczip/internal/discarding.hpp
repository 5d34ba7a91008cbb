#pragma once

#include "tpczip/codec.hpp"

// For frames so large that memory counts for more than the time to clear its pages again.
namespace tpczip::detail {

/// Gives the pages back to the system, if they are a CPU's. The memory stays allocated, and its contents are
/// unspecified.
void discardBytes(const ExecSpace& exec, const void* memory, std::size_t bytes);

template <class... View>
void discard(const ExecSpace& exec, const View&... view) {
  (discardBytes(exec, view.data(), view.size() * sizeof(typename View::value_type)), ...);
}

/// `compress`, but it discards the frame's columns and its own scratch memory as soon as it is done with each.
void compressAndDiscard(const ExecSpace& exec, DeviceFrame& frame, const CompressionSettings& settings,
                        Workspace& workspace, DeviceCompressedFrame& compressed);

}  // namespace tpczip::detail
