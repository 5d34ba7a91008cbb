#pragma once

#include "tasks/file_task.hpp"

// The steps that several commands share. Each adds its time to the slot's result.
namespace tpczip::app {

MemoryNeed needToCompress(const config::Job& job, const ClusterFrameInfo& info);
MemoryNeed needToDecompress(const config::Job& job, const CompressedFrameInfo& info, bool withTracks = false);

/// Puts a header's counts, digest and truncation into the result.
void describeFrame(const FrameHeader& header, FrameResult& result);

// On the thread that uses HDF5. The readers start the copy to the device.

void readClusters(FileReader& input, Slot& slot);
void readCompressed(FileReader& input, Slot& slot);
void writeClusters(FileWriter& output, Slot& slot, const std::optional<DecodedFrom>& from = std::nullopt);
void writeCompressed(FileWriter& output, const config::Job& job, bool verified, Slot& slot);

// On the kernels' thread.

/// After `readCompressed`: gives the columns on the device, in whichever encoding they were stored.
void unpackColumns(Slot& slot, Workspace& workspace);

/// Decodes the columns into the slot's frame on the device, with the job's decoder. That checks the digest.
void decodeColumns(const config::Job& job, const DecompressionSettings& settings, Slot& slot, Workspace& workspace);

/// Before `writeCompressed`: gives the columns the job's encoding, and starts the copy to the host. With `verify` it
/// decodes that again, over the slot's frame.
void packColumns(const config::Job& job, bool verify, Slot& slot, Workspace& workspace);

}  // namespace tpczip::app
