#pragma once

#include <string_view>

namespace tpczip::app {

/// Its number goes up with each change to the requests, so that a package of another release is refused.
inline constexpr std::string_view kServeFlag = "--serve-python-1";

/// Answers the requests of the Python package on the socket that is standard input, until that is closed.
int servePython();

}  // namespace tpczip::app
