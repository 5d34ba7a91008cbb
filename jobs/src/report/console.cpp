#include "report/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "report/text.hpp"

namespace tpczip::jobs::console {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

std::mutex consoleMutex;
bool barIsShown = false;
bool outputWasLost = false;
std::function<void(bool, const std::string&)> sendToRank;

void put(std::FILE* stream, const std::string& text, bool isBar = false) {
  if (sendToRank) return sendToRank(stream == stdout, text);
  const std::scoped_lock lock(consoleMutex);
  if (barIsShown) std::fputs(kClearLine, stderr);
  barIsShown = isBar;
  const bool written = std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  if (!written && stream == stdout && errno != EPIPE && errno != EBADF) outputWasLost = true;
}

std::size_t terminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

void error(const std::string& text) { put(stderr, "tpczip: error: " + printable(text) + "\n"); }
void warning(const std::string& text) { put(stderr, "tpczip: warning: " + printable(text) + "\n"); }
void line(const std::string& text) { put(stdout, printable(text) + "\n"); }
void block(const std::string& text) { put(stdout, text); }

void relayThrough(std::function<void(bool, const std::string&)> send) { sendToRank = std::move(send); }
void relay(bool isOutput, const std::string& text) { put(isOutput ? stdout : stderr, text); }

bool showsBar() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void drawBar(double share, const std::string& label) {
  constexpr std::size_t kWidth = 30;
  const auto filled = static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * kWidth);
  std::string bar(1, '[');
  bar.append(filled, '#').append(kWidth - filled, '.').append("] ").append(label);
  put(stderr, bar.substr(0, terminalWidth() - 1), true);
}

void hideBar() { put(stderr, ""); }

bool lostOutput() {
  const std::scoped_lock lock(consoleMutex);
  return outputWasLost;
}

}  // namespace tpczip::jobs::console
