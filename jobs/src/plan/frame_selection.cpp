#include "plan/frame_selection.hpp"

#include <algorithm>

#include "tpczip/internal/natural_order.hpp"

namespace tpczip::jobs {
namespace {

bool isInRange(const std::string& name, const std::string& range) {
  const std::size_t dots = range.find("..");
  if (dots == std::string::npos) return false;
  const std::string first = range.substr(0, dots);
  const std::string last = range.substr(dots + 2);
  return !detail::naturallyBefore(name, first) && (last.empty() || !detail::naturallyBefore(last, name));
}

}  // namespace

FrameSelection selectFrames(const std::vector<std::string>& names, const std::vector<std::string>& choices) {
  FrameSelection selection;
  std::vector<bool> chosen(names.size());
  for (const std::string& choice : choices) {
    const bool isName = std::ranges::find(names, choice) != names.end();
    bool matched = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (isName ? names[i] == choice : isInRange(names[i], choice)) chosen[i] = matched = true;
    }
    if (!matched) selection.unmatched.push_back(choice);
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (chosen[i]) selection.names.push_back(names[i]);
  }
  return selection;
}

}  // namespace tpczip::jobs
