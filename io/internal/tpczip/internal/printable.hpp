#pragma once

#include <string>
#include <string_view>

namespace tpczip::detail {

/// Writes control characters, those that reorder text, and bytes that are not UTF-8 as \xNN, so that a name from a
/// file cannot break a line or drive a terminal.
std::string printable(std::string_view text);

}  // namespace tpczip::detail
