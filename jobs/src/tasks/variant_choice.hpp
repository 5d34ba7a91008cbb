#pragma once

#include <functional>

#include "tasks/memory_need.hpp"
#include "tpczip/frame_source.hpp"
#include "tpczip/workspace.hpp"

// O2's files do not say which variant of the track model wrote them. Their witnesses do.
namespace tpczip::jobs {

struct Slot;

/// Reads into a free slot on this thread, then codes on a thread of the kernels, and waits for that.
using TrialRunner = std::function<void(const MemoryNeed& need, const std::function<void(Slot&)>& read,
                                       const std::function<void(Slot&, Workspace&)>& code)>;

/// The job's variant, or else the one that leaves the fewest witnesses off centre. It tries all frames in their order,
/// selected or not, until the answer is clear, and passes over those that are damaged or need more than `memoryBytes`.
O2Variant chooseO2Variant(const config::Job& job, FrameSource& source, std::uint64_t memoryBytes,
                          const TrialRunner& runTrial);

/// For columns of O2's that were read into the slot, with the variant that the user named or `chooseO2Variant` gave.
/// That does not try a file's only frame, which would be decoded twice. This marks it for `adoptWithBestVariant`.
void setO2Variant(O2Variant chosen, bool isNamed, const FrameSource& source, Slot& slot);

/// As `adoptColumns`, for a marked frame. Gives the witnesses.
Witnesses adoptWithBestVariant(const DecompressionSettings& settings, Slot& slot, Workspace& workspace);

}  // namespace tpczip::jobs
