#pragma once

#include "tasks/file_task.hpp"

// The steps that several commands share. Each adds its time to the slot's result.
namespace tpczip::jobs {

MemoryNeed needToCompress(const config::Job& job, const ClusterFrameInfo& info);
MemoryNeed needToDecompress(const config::Job& job, const CompressedFrameInfo& info, bool withTracks = false);

/// Puts a header's counts, digest and truncation into the result.
void describeFrame(const FrameHeader& header, FrameResult& result);

// On the thread that uses HDF5. The readers start the copy to the device.

void readClusters(FileReader& input, Slot& slot);
void readStoredFrame(FileReader& input, Slot& slot);
/// For columns of O2's that were read into the slot.
void takeO2Columns(Slot& slot);
/// Throws if the frame is not from a CTF file.
void readRecipe(const FileReader& input, Slot& slot);
void writeClusters(FileWriter& output, Slot& slot, const std::optional<DecodedFrom>& from = std::nullopt);
void writeCompressed(FileWriter& output, const config::Job& job, bool verified, Slot& slot);

// On one of the kernels' threads.

/// After reading: gives the columns on the device, in whichever encoding they were stored.
void unpackColumns(Slot& slot, Workspace& workspace);

/// Decodes the columns into the slot's frame on the device, with the job's decoder. That checks the digest,
/// or takes it if the columns are O2's. It does the same with the counts of their witnesses.
void decodeColumns(const config::Job& job, bool withTracks, Slot& slot, Workspace& workspace);

/// Before `writeCompressed`: gives the columns the job's encoding, and starts the copy to the host. With `verify` it
/// decodes that again, over the slot's frame.
void packColumns(const config::Job& job, bool verify, Slot& slot, Workspace& workspace);
/// The same for columns of O2's, which it always decodes. Those of `ans` are decoded again from their bytes.
void packO2Columns(const config::Job& job, Slot& slot, Workspace& workspace);

/// After `readRecipe` and `unpackColumns`: gives the slot the payloads of the CTF file, and checks their hashes.
void remakePayloads(const detail::ctf::DictionaryCounts& dictionary, unsigned threads, Slot& slot);

}  // namespace tpczip::jobs
