#pragma once

#include "report/results.hpp"
#include "tpczip/frame_info.hpp"

namespace tpczip::jobs {

/// Puts a compressed frame's counts, digest and truncation into the result.
void describeFrame(const CompressedFrameInfo& info, FrameResult& result);

/// What a user must know of a frame that O2's track model has decoded. The texts do not name the frame.
std::vector<std::string> warningsAbout(const FrameResult& frame);

}  // namespace tpczip::jobs
