#pragma once

#include <cstdint>
#include <string>

#include "tpczip/frame.hpp"

namespace tpczip::perf {

HostFrame simulatedFrame(std::uint64_t clusters);
HostFrame firstFrameOf(const std::string& path);

/// The frame laid end to end in time: rows grow as long as a real frame's while the occupancy stays. The tracks are
/// shuffled, as a parallel tracker leaves them. One copy is the frame itself.
HostFrame repeated(const HostFrame& frame, std::uint64_t copies);

/// The base frame repeated to about that many clusters, or a simulated frame if that is far fewer than it has.
HostFrame frameOfAbout(const HostFrame& base, std::uint64_t clusters);

/// An uncompressed cluster file that has the frame `times` times.
void writeFrames(const std::string& path, const HostFrame& frame, std::uint64_t times);

}  // namespace tpczip::perf
