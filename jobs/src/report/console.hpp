#pragma once

#include <functional>
#include <string>

// All that goes to the terminal or the log. Any thread may call these. Errors, warnings and the bar go to stderr.
namespace tpczip::jobs::console {

// Each prints one line, in which no byte of `text` can act on the terminal.
void error(const std::string& text);
void warning(const std::string& text);
void line(const std::string& text);

/// Prints lines that are safe already.
void block(const std::string& text);

/// In a worker: hands all text to `send`, with whether it is for stdout. Its rank prints it with `relay`.
void relayThrough(std::function<void(bool, const std::string&)> send);
void relay(bool isOutput, const std::string& text);

/// Whether stderr is a terminal that can show a bar.
bool showsBar();
/// Draws the bar, which the next text or `hideBar` removes.
void drawBar(double share, const std::string& label);
void hideBar();

/// Whether some of stdout was lost, to a full disk for one. A reader that has left does not count.
bool lostOutput();

}  // namespace tpczip::jobs::console
