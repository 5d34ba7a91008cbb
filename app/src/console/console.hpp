#pragma once

#include <string>

// All that goes to the terminal or the log. Errors, warnings and the bar go to stderr.
namespace tpczip::app::console {

// Each prints one line, in which no byte of `text` can act on the terminal.
void error(const std::string& text);
void warning(const std::string& text);
void line(const std::string& text);

// Each prints lines that are safe already: the first to stdout, and the second to stderr.
void block(const std::string& text);
void aside(const std::string& text);

/// Gives a descriptor of standard output that workers inherit. From now on all else that is printed goes to stderr.
int reserveOutput();

/// Whether stderr is a terminal that can show a bar.
bool showsBar();
/// Draws the bar, which the next text or `hideBar` removes.
void drawBar(double share, const std::string& label);
void hideBar();

/// Whether some of stdout was lost, to a full disk for one. A reader that has left does not count.
bool lostOutput();

}  // namespace tpczip::app::console
