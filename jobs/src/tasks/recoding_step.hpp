#pragma once

#include "tasks/slot.hpp"
#include "tpczip/config/job.hpp"

namespace tpczip::jobs {

/// The end of a warning.
inline constexpr const char* kIdleFinder =
    ": compression.find_tracks: has an effect only on compressed clusters from O2, with the encoding ans";

/// Whether the job recodes a frame with this header, provided that its clusters are beyond doubt.
inline bool wouldRecode(const config::Job& job, const FrameHeader& header) {
  return job.storage.encoding == config::Encoding::ans && !header.settingsKnown;
}

/// In the place of `decodeColumns`, for columns that will only be packed: it may leave the slot's frame empty. Says in
/// the slot whether packing may recode them.
void decodeForPacking(const config::Job& job, Slot& slot, Workspace& workspace);

/// In the place of `unpackColumns` and `decodeColumns`, and as strict. Gives whether the slot's `recoding` has the
/// frame's attached clusters.
bool unpackAndSurvey(const config::Job& job, Slot& slot, Workspace& workspace);

}  // namespace tpczip::jobs
