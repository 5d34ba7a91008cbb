#pragma once

#include <cstdint>

#include "tpczip/config/job.hpp"
#include "tpczip/frame_info.hpp"
#include "tpczip/jobs/machine.hpp"

namespace tpczip::jobs {

struct MemoryNeed {
  std::uint64_t total = 0;     ///< Of one frame on its own.
  std::uint64_t slot = 0;      ///< The part of that in its slot, which overlap needs again.
  std::uint64_t clusters = 0;  ///< For cutting a file into parts, and for dividing the threads. It may be left 0.
};

inline bool writesAns(const config::Job& job) { return job.storage.encoding == config::Encoding::ans; }

MemoryNeed needToHold(const ClusterFrameInfo& info);
MemoryNeed needToCompress(const config::Job& job, const ClusterFrameInfo& info);
MemoryNeed needToDecompress(const config::Job& job, const CompressedFrameInfo& info, bool withTracks = false);

/// Throws, naming `place`, if the need is over the limit.
void checkFits(const MemoryNeed& need, const MemoryLimit& limit, const std::string& place);

}  // namespace tpczip::jobs
