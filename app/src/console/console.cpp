#include "console/console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "tpczip/descriptor.hpp"
#include "tpczip/jobs/report.hpp"

namespace tpczip::app::console {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

bool barIsShown = false;
bool outputWasLost = false;

void put(std::FILE* stream, const std::string& text, bool isBar = false) {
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

void error(const std::string& text) { put(stderr, "tpczip: error: " + jobs::safeToPrint(text) + "\n"); }
void warning(const std::string& text) { put(stderr, "tpczip: warning: " + jobs::safeToPrint(text) + "\n"); }
void line(const std::string& text) { put(stdout, jobs::safeToPrint(text) + "\n"); }
void block(const std::string& text) { put(stdout, text); }
void aside(const std::string& text) { put(stderr, text); }

int reserveOutput() {
  const int reserved = fcntl(STDOUT_FILENO, F_DUPFD, STDERR_FILENO + 1);
  if (reserved < 0) detail::failSystem("standard output: cannot write", errno);
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) close(STDOUT_FILENO);
  return reserved;
}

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

bool lostOutput() { return outputWasLost; }

}  // namespace tpczip::app::console
