#pragma once

#include "tasks/slot.hpp"
#include "tpczip/config/job.hpp"
#include "tpczip/frame_source.hpp"

// The steps that several commands share. Each adds its time to the slot's result.
namespace tpczip::jobs {

/// Deflate of the compressed columns counts as coding, not as the reading or writing that it is part of.
void moveToCoding(double codingSeconds, double& from, StageSeconds& seconds);

/// For the slot's `wanted`, if `decodeForUser` is to follow. The reference decoder takes only whole frames.
Filters selectionToRead(const config::Job& job);

/// On the thread that uses HDF5: reads the frame that the slot's result names, and starts the copy to the device.
/// If the slot packs with the kernels, it may leave some of that to `slot.finishReading`.
void readFrame(FrameSource& source, Slot& slot);

// On one of the kernels' threads.

/// Whether the frame is recoded, so that tpczip's own model gives its clusters.
bool maySkipO2sDecoder(const config::Job& job, const Slot& slot);

/// After reading: gives the columns on the device, in whichever encoding they were stored.
void unpackColumns(Slot& slot, Workspace& workspace);

/// Decodes the columns into the slot's frame on the device, with the job's decoder. That checks the digest,
/// or takes it if the columns are O2's. It does the same with the counts of their witnesses.
void decodeColumns(const config::Job& job, bool withTracks, Slot& slot, Workspace& workspace);

/// Both of those. It also throws if the frame's index for selections is not what decoding gives.
void decodeAsCheck(const config::Job& job, Slot& slot, Workspace& workspace);

/// For a frame that has been decoded. Throws if it is inexact, unless the job accepts that.
void refuseInexactFrame(const config::Job& job, const FrameSource& source, const Slot& slot);

/// Both of the first two, and then the job's filters, or the same for an excerpt. Throws for an inexact frame, unless
/// the job accepts that.
void decodeForUser(const config::Job& job, const FrameSource& source, Slot& slot, Workspace& workspace);

/// For a sink: gives the columns the job's encoding, and starts the copy to the host. With `verify` it decodes that
/// again, over the slot's frame.
void packColumns(const config::Job& job, bool verify, Slot& slot, Workspace& workspace);

/// The same, with `verify`, for columns that are on the host too and have just been decoded to clusters. It is proof
/// enough that the encoding gives the very same columns back.
void packDecodedColumns(const config::Job& job, Slot& slot, Workspace& workspace);

}  // namespace tpczip::jobs
