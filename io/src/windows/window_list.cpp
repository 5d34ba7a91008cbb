#include "tpczip/internal/window_list.hpp"

#include <algorithm>
#include <string>

#include "tpczip/file_survey.hpp"
#include "windows/window_forms.hpp"

namespace tpczip::detail {
namespace {

std::string textOfWindows(const std::filesystem::path& path) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{2} << 30;
  const Descriptor file = Descriptor::openToRead(path);
  if (file.size() > kMostBytes) throw Error(ErrorKind::limit, "is over the limit of 2 GiB for a list of windows");
  std::string text(file.size(), ' ');
  file.read(0, text.data(), text.size());
  return text;
}

}  // namespace

Window checkedWindow(std::uint64_t first, std::uint64_t last) {
  if (first > last)
    failFile("the window from " + std::to_string(first) + " to " + std::to_string(last) + " ends before it starts");
  return {std::min(first, kLastCrossing), std::min(last, kLastCrossing)};
}

std::vector<Window> cleanList(std::vector<Window> windows) {
  if (windows.empty()) failFile("has no windows, so a skim would keep nothing");
  std::ranges::sort(windows, {}, &Window::first);
  auto kept = windows.begin();
  for (const Window& next : windows) {
    if (next.first > kept->last) *++kept = next;
    kept->last = std::max(kept->last, next.last);
  }
  windows.erase(kept + 1, windows.end());
  return windows;
}

std::vector<Window> readWindows(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    return cleanList(isRootFile(path) ? windowsOfAo2d(ctf::RootFile(path)) : windowsOfText(textOfWindows(path)));
  });
}

std::span<const Window> windowsMeeting(std::span<const Window> list, Window span) {
  const auto first = std::ranges::lower_bound(list, span.first, {}, &Window::last);
  return {first, std::ranges::upper_bound(first, list.end(), span.last, {}, &Window::first)};
}

std::vector<Window> sharedCrossings(std::span<const Window> list, std::span<const Window> other) {
  std::vector<Window> shared;
  for (const Window& window : list) {
    for (const Window& met : windowsMeeting(other, window))
      shared.push_back({std::max(window.first, met.first), std::min(window.last, met.last)});
  }
  return shared;
}

}  // namespace tpczip::detail
