// The input is a list of windows as text, or else changes to the sample in the form of an AO2D.

#include <cstdlib>
#include <string>

#include "accepts.hpp"
#include "changed_sample.hpp"
#include "tpczip/internal/window_list.hpp"

namespace {

using tpczip::Window;
using tpczip::test::FileBytes;

std::vector<Window> windowsIn(const FileBytes& bytes) {
  const tpczip::test::FileInMemory file(bytes);
  return tpczip::detail::readWindows(file.path());
}

/// Whatever is accepted is a clean list, and reads the same again.
void checkClean(const std::vector<Window>& windows) {
  std::string text;
  for (std::size_t at = 0; at < windows.size(); ++at) {
    const Window& window = windows[at];
    if (window.first > window.last || window.last > tpczip::kLastCrossing) std::abort();
    if (at != 0 && window.first <= windows[at - 1].last) std::abort();
    if (tpczip::detail::windowsMeeting(windows, window).size() != 1) std::abort();
    text += std::to_string(window.first) + " " + std::to_string(window.last) + "\n";
  }
  bool isSame = false;
  tpczip::test::accepts([&] { isSame = windowsIn({text.begin(), text.end()}) == windows; });
  if (!isSame) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tpczip::test::Sample kAo2d(tpczip::test::readShared("golden/skim-windows.root"));
  tpczip::test::Changes changes(data, size);
  const bool isAo2d = changes.take(1) >= 128;
  tpczip::test::accepts(
      [&] { checkClean(windowsIn(isAo2d ? kAo2d.changedBy(changes) : FileBytes(data, data + size))); });
  return 0;
}
