#pragma once

#include <string>
#include <vector>

namespace tpczip::jobs {

struct FrameSelection {
  std::vector<std::string> names;      ///< In the file's order.
  std::vector<std::string> unmatched;  ///< The choices that gave no frame.
};

/// Each choice is a frame's name, or FIRST..LAST: the names between them in natural order. Either end may be left out.
FrameSelection selectFrames(const std::vector<std::string>& names, const std::vector<std::string>& choices);

}  // namespace tpczip::jobs
